package sedma

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// endpoint says where the referee is, and how to be let in.
type endpoint struct {
	target      string
	token       string
	credentials credentials.TransportCredentials
}

func setting(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func endpointFromEnvironment() (endpoint, error) {
	address, token := setting("SEDMA_ADDRESS"), setting("SEDMA_TOKEN")
	if address == "" || token == "" {
		return endpoint{}, errors.New("SEDMA_ADDRESS and SEDMA_TOKEN are not both set. " +
			"To play on this machine, run in the bot's folder: sedma match . greedy")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return endpoint{}, errors.New("SEDMA_TOKEN has characters that no token has; copy it again")
	}
	target, secure := strings.CutPrefix(address, "https://")
	target = strings.TrimRight(strings.TrimPrefix(target, "http://"), "/")
	if caFile := setting("SEDMA_CA_FILE"); caFile != "" {
		trusting, err := credentials.NewClientTLSFromFile(caFile, "")
		if err != nil {
			return endpoint{}, fmt.Errorf("cannot read SEDMA_CA_FILE as PEM certificates: %w", err)
		}
		return endpoint{target, token, trusting}, nil
	}
	if secure {
		return endpoint{target, token, credentials.NewTLS(nil)}, nil
	}
	return endpoint{target, token, insecure.NewCredentials()}, nil
}

func (e endpoint) isUnix() bool { return strings.HasPrefix(e.target, "unix:") }

// dial makes a new channel each time, because an old one would wait out gRPC's own backoff.
func (e endpoint) dial() (*grpc.ClientConn, error) {
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(e.credentials),
		grpc.WithNoProxy(),
		grpc.WithDisableServiceConfig(), // saves a DNS query
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64 << 20)),
	}
	// A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
	if !e.isUnix() {
		options = append(options, grpc.WithKeepaliveParams(keepalive.ClientParameters{
			Time:    10 * time.Second,
			Timeout: 10 * time.Second,
		}))
	}
	return grpc.NewClient(e.target, options...)
}

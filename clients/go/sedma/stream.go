package sedma

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const firstRetry, longestRetry = 100 * time.Millisecond, 2 * time.Second

// Run plays until the referee says goodbye, and reconnects whenever the connection is lost.
// It finds the referee through SEDMA_ADDRESS, SEDMA_TOKEN and SEDMA_CA_FILE. If those are wrong,
// or the referee refuses the bot, it prints why and exits with status 1.
func Run(bot Bot) {
	if err := run(bot); err != nil {
		say("%v", err)
		os.Exit(1)
	}
}

func run(bot Bot) error {
	if bot.Choose == nil {
		return errors.New("the Bot given to Run has no Choose function")
	}
	referee, err := endpointFromEnvironment()
	if err != nil {
		return err
	}
	s := session{
		referee: referee,
		player:  player{bot: bot, broken: map[uint32]Resign{}},
		hello: &Hello{
			Name:       bot.Name,
			Version:    bot.Version,
			MaxTables:  bot.MaxTables,
			Instance:   rand.Text(),
			Tournament: setting("SEDMA_TOURNAMENT"),
		},
	}
	return s.play()
}

// session is the bot's end of the Play stream.
type session struct {
	referee  endpoint
	player   player
	hello    *Hello
	welcomed bool // on the latest stream
}

func (s *session) play() error {
	delay, reported := firstRetry, ""
	for {
		channel, err := s.referee.dial()
		if err != nil {
			return fmt.Errorf("cannot use SEDMA_ADDRESS: %w", err)
		}
		began := time.Now()
		ending := status.Convert(s.stream(channel))
		channel.Close()
		reason := cmp.Or(ending.Message(), ending.Code().String())
		switch ending.Code() {
		case codes.OK:
			return nil
		case codes.Unauthenticated, codes.PermissionDenied, codes.InvalidArgument, codes.FailedPrecondition:
			return fmt.Errorf("the referee at %s refused this bot: %s", s.referee.target, reason)
		}
		if s.welcomed && time.Since(began) > delay {
			delay, reported = firstRetry, ""
		}
		if reason != reported {
			reported = reason
			say("no connection to %s (%s); trying again", s.referee.target, reason)
		}
		time.Sleep(delay - mathrand.N(delay/5))
		delay = min(2*delay, longestRetry)
	}
}

// stream carries one call of Play to its end. It returns nil after a goodbye.
func (s *session) stream(channel *grpc.ClientConn) error {
	s.welcomed = false
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+s.referee.token)
	call, err := NewRefereeServiceClient(channel).Play(ctx)
	if err != nil {
		return err
	}
	request := &PlayRequest{Hello: s.hello}
	for {
		if request != nil {
			// io.EOF here only says that the stream has ended; Recv says why.
			if err := call.Send(request); err != nil && err != io.EOF {
				return err
			}
		}
		frame, err := call.Recv()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if !s.welcomed && !s.referee.isUnix() {
			say("connected to %s as %s", s.referee.target, frame.Welcome.GetEntrant())
		}
		s.welcomed = true
		request = s.player.reply(frame)
	}
}

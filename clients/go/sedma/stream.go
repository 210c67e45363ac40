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

// The wait for a welcome is shortest after a lost stream, when clocks may be running. It doubles
// with each failure, so that a slow network still gets through.
const firstWelcome, shortestWelcome, longestWelcome = 5 * time.Second, 2 * time.Second, 10 * time.Second

var errSilent = status.Error(codes.Unavailable, "the link is silent")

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
		player:  player{bot: bot, broken: map[uint32]Resign{}, answered: map[uint32]*Action{}},
		hello: &Hello{
			Name:       bot.Name,
			Version:    bot.Version,
			MaxTables:  bot.MaxTables,
			Instance:   rand.Text(),
			Tournament: setting("SEDMA_TOURNAMENT"),
			Heartbeats: true,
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
	delay, welcomeWait, reported := firstRetry, firstWelcome, ""
	for {
		channel, err := s.referee.dial()
		if err != nil {
			return fmt.Errorf("cannot use SEDMA_ADDRESS: %w", err)
		}
		began := time.Now()
		ending := status.Convert(s.stream(channel, welcomeWait))
		channel.Close()
		reason := cmp.Or(ending.Message(), ending.Code().String())
		switch ending.Code() {
		case codes.OK:
			return nil
		case codes.Unauthenticated, codes.PermissionDenied, codes.InvalidArgument, codes.FailedPrecondition:
			return fmt.Errorf("the referee at %s refused this bot: %s", s.referee.target, reason)
		}
		welcomeWait = min(2*welcomeWait, longestWelcome)
		if s.welcomed && time.Since(began) > delay {
			delay, welcomeWait, reported = firstRetry, shortestWelcome, ""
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
func (s *session) stream(channel *grpc.ClientConn, welcomeWait time.Duration) error {
	s.welcomed = false
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	var silence watchdog
	// A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
	if !s.referee.isUnix() {
		silence.expectWithin(welcomeWait)
	}
	go silence.run(ctx, func() { cancel(errSilent) })
	if err := s.exchange(ctx, channel, &silence); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// exchange says hello and replies to each frame.
func (s *session) exchange(ctx context.Context, channel *grpc.ClientConn, silence *watchdog) error {
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.referee.token)
	call, err := NewRefereeServiceClient(channel).Play(ctx)
	if err != nil {
		return err
	}
	request := &PlayRequest{Hello: s.hello}
	var limit time.Duration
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
		if frame.SilenceLimitMs != nil {
			limit = time.Duration(*frame.SilenceLimitMs) * time.Millisecond
		}
		silence.expectWithin(0) // thinking is not silence
		request = s.player.reply(frame)
		silence.expectWithin(limit)
	}
}

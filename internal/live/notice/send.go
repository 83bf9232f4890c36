package notice

import (
	"context"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/spec"
)

// Address is where a notice goes.
type Address struct {
	To  spec.Recipient
	Dir string // that a command runs in
	// Env is a command's environment, or nil for the daemon's. It is secret, and is not stored with the address.
	Env []string
}

// Message is a notice in the form that its recipient gets.
type Message struct {
	JSON      []byte   // a webhook's body, and a command's stdin
	Variables []string // NAME=VALUE, for a command
}

// sendTimeout bounds one try. Less would cut off slow recipients, and more would let one that hangs delay its later notices.
const sendTimeout = 30 * time.Second

// Send makes one try. Its error is fit to be shown: it holds neither the
// command nor the URL.
func Send(ctx context.Context, address Address, m Message) error {
	ctx, cancel := context.WithTimeoutCause(ctx, sendTimeout, fmt.Errorf("it took more than %v", sendTimeout))
	defer cancel()
	send, what := runCommand, "command"
	if address.To.IsWebhook() {
		send, what = postWebhook, "webhook"
	}
	err := send(ctx, address, m)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("the %s failed: %w", what, err)
}

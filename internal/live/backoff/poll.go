package backoff

import (
	"cmp"
	"context"
	"time"
)

// pollInterval weighs how soon a waiting user gets an answer against the cost of asking.
const pollInterval = 50 * time.Millisecond

// Poll calls check until that is done or fails. If ctx ends, it returns the cause.
func Poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		done, err := check()
		if done || err != nil || !Sleep(ctx, pollInterval) {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

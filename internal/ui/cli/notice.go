package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func printNotices(o *output, notices []api.Delivery, now time.Time) {
	if len(notices) == 0 {
		return
	}
	o.printf("\n%s\n", o.paint(strong, "Notices"))
	fields := make([]field, len(notices))
	for i, n := range notices {
		kind := strings.ReplaceAll(string(n.Kind), "_", " ")
		fields[i] = field{strings.ToUpper(kind[:1]) + kind[1:], text.Clock(n.At.Time, now) + ", " + deliveryText(o, n, now)}
	}
	o.fields(fields...)
}

func deliveryText(o *output, n api.Delivery, now time.Time) string {
	if n.Delivered {
		return "delivered"
	}
	if n.Trouble == nil {
		return "on its way"
	}
	next := "duly has given up"
	if n.NextTry.Known() {
		next = "the next is at " + text.Clock(n.NextTry.Time, now)
	}
	return fmt.Sprintf("%s in %s (%s): %s", o.paint(bad, "not delivered"), text.Count(n.Tries, "attempt"), next, text.Printable(*n.Trouble))
}

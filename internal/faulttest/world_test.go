package faulttest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sort"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

const (
	stormLasts = 4 * model.Minute
	// calmLasts is far longer than the work, a rest of a site and a jump of the clock together.
	calmLasts = 6 * model.Hour
)

// world is all that surrounds the daemon. It lives in a synctest bubble, and
// acts only while every other goroutine is blocked. So the daemon's goroutines
// never run beside it, and the seed alone decides what happens.
type world struct {
	*history
	t      *testing.T
	seed   uint64
	dice   *rand.Rand
	home   home.Home
	began  model.Time
	agenda []appointment // the earliest first
	booked chan struct{} // the daemon may have added to the agenda

	// handovers shows the race detector that the world has stopped before the daemon's alarm rings.
	handovers atomic.Int64

	saved   map[task]model.Duration // the work in each newest checkpoint
	sites   []*site
	process *process       // nil while no daemon runs
	calls   []*call        // that are unanswered
	waiting int            // requests that wait for a daemon
	skew    model.Duration // of the clock on the daemon's machine
	fuse    int            // the daemon dies in so many steps, if it is above 0
	stormy  bool
	over    bool
}

type appointment struct {
	at model.Time
	do func()
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		history: newHistory(), t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), home: home.At(t.TempDir()),
		booked: make(chan struct{}, 1), saved: map[task]model.Duration{}, stormy: true,
	}
	w.began = w.now()
	w.must(w.home.Create())
	w.must(os.WriteFile(w.home.Store(), emptyStore, 0o600))
	var entries string
	for i := range 1 + w.dice.IntN(4) {
		s := w.newSite(model.SiteName(rune('a' + i)))
		w.sites, entries = append(w.sites, s), entries+s.entry()
		w.capacity[s.name] = s.cpus
	}
	w.tell("sites.toml:\n%s", entries)
	w.must(os.WriteFile(w.home.Sites(), []byte(entries), 0o600))
	w.choosePolicy()
	return w
}

func (w *world) choosePolicy() {
	name := catalog.Default
	if w.chance(0.5) {
		name = pick(w, catalog.All()...).Name
	}
	w.tell("the policy is %s", name)
	w.must(os.WriteFile(w.home.Settings(), fmt.Appendf(nil, "policy = %q\n", name), 0o600))
}

// live goes through the storm and the calm.
func (w *world) live() *history {
	w.after(0, w.boot)
	w.planWork()
	w.planFaults()
	w.after(stormLasts, w.calm)
	for !w.over {
		w.advance()
	}
	w.takeStock()
	return w.history
}

// advance keeps the next appointment, or waits for it.
func (w *world) advance() {
	if next := w.agenda[0]; next.at <= w.now() {
		w.agenda = w.agenda[1:]
		next.do()
	} else {
		due := time.After(time.Duration(next.at.Sub(w.now())) * time.Millisecond)
		w.handovers.Add(1)
		select {
		case <-due:
		case <-w.booked:
		}
	}
	synctest.Wait()
	if p := w.process; p != nil && len(p.link.inputs) > 0 {
		p.rouse()
	}
	w.takeAnswers()
	w.bury()
}

func (w *world) after(wait model.Duration, do func()) {
	at := w.now().Add(wait)
	i := sort.Search(len(w.agenda), func(i int) bool { return w.agenda[i].at > at })
	w.agenda = slices.Insert(w.agenda, i, appointment{at, do})
	select {
	case w.booked <- struct{}{}:
	default:
	}
}

// now is the true time, and clock what the daemon's machine takes it to be.
func (w *world) now() model.Time   { return model.Time(time.Now().UnixMilli()) }
func (w *world) clock() model.Time { return w.now().Add(w.skew) }

func (w *world) chance(p float64) bool { return w.dice.Float64() < p }

func (w *world) upTo(most model.Duration) model.Duration {
	return 1 + model.Duration(w.dice.Int64N(int64(most)))
}

func pick[T any](w *world, among ...T) T { return among[w.dice.IntN(len(among))] }

// tell adds a line to the story, and returns its place there.
func (w *world) tell(format string, args ...any) moment {
	w.story = append(w.story, fmt.Sprintf("%4d %8.3fs ", len(w.story), w.now().Sub(w.began).Seconds())+fmt.Sprintf(format, args...))
	return moment(len(w.story) - 1)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v\n%s", err, replay(w.seed))
	}
}

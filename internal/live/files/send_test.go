package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"testing"
	"time"
)

const (
	bigSize = 1_000_000
	makeBig = "head -c 1000000 /dev/urandom >big"
)

func TestInputsArriveAsTheyAre(t *testing.T) {
	r := newRig(t, `mkdir -p data/deep data/none ../far; echo a >data/deep/'a b'; : >data/empty; echo x >run; echo key >key; echo no >undeclared
		echo far >../far/f; ln -s ../../far data/linked; ln -s nowhere data/broken; mkfifo data/pipe
		chmod 755 run; chmod 400 key; chmod 750 data/deep; touch -t 200101010000 run`)
	dir := r.run(r.attempt("data/ ./run key data/empty", ""), `test -d data/none; test run -ot key`)
	r.holds(dir, contents{"data/deep/a b": "a", "data/empty": "", "data/linked/f": "far", "run": "x", "key": "key"})
	r.hasModes(dir, map[string]fs.FileMode{"run": 0o755, "key": 0o400, "data/deep": 0o750})
}

func TestInputIsSentOnceAVersion(t *testing.T) {
	r := newRig(t, makeBig)
	var all sync.WaitGroup
	for range 8 {
		attempt := r.attempt("big", "")
		all.Go(func() {
			if _, err := r.transfer.SendInputs(t.Context(), attempt); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	r.transfer = NewTransfer(func(float64) {}) // as after a restart
	r.run(r.attempt("big", ""), "echo spoiled >big")
	r.holds(r.run(r.attempt("big", ""), ""), r.read(r.dir))
	if r.sent != bigSize || len(r.speeds) != 1 || r.speeds[0] <= 0 {
		t.Errorf("%d bytes were sent, at the speeds %v", r.sent, r.speeds)
	}

	// Neither the size nor the time of modification gives this change away.
	r.shell(r.dir, "touch -r big ../time; "+makeBig+"; touch -r ../time big")
	r.holds(r.run(r.attempt("big", ""), ""), r.read(r.dir))
}

func TestSendingGoesOnWhereItWasCut(t *testing.T) {
	r := newRig(t, makeBig)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	r.intercept = func(request Request, _ *Answer) {
		if request.Op == Put {
			cut()
		}
	}
	attempt := r.attempt("big", "")
	if _, err := r.transfer.SendInputs(ctx, attempt); !errors.Is(err, context.Canceled) || r.sent == 0 || r.sent == bigSize {
		t.Fatalf("%d bytes were sent: %v", r.sent, err)
	}
	r.holds(r.run(attempt, ""), r.read(r.dir))
	if r.sent != bigSize {
		t.Errorf("%d bytes were sent", r.sent)
	}
}

func TestRepeatedRequestsAreHarmless(t *testing.T) {
	r := newRig(t, makeBig)
	r.intercept = func(request Request, answer *Answer) { *answer, _ = r.site.Serve(t.Context(), request) }
	attempt := r.attempt("big", "copy")
	r.run(attempt, "mv big copy")
	r.run(attempt, "test ! -e big")
	r.must(r.bring(attempt))
	r.shell(r.dir, "cmp big copy")
}

func TestInputThatChangesIsNeverMixed(t *testing.T) {
	r := newRig(t, makeBig)
	changes := 1
	r.intercept = func(request Request, _ *Answer) {
		if request.Op == Put && changes > 0 {
			changes--
			r.shell(r.dir, makeBig)
		}
	}
	r.holds(r.run(r.attempt("big", ""), ""), r.read(r.dir))

	r.shell(r.dir, makeBig)
	r.intercept = func(Request, *Answer) { r.shell(r.dir, "echo more >>big") }
	_, err := r.transfer.SendInputs(t.Context(), r.attempt("big", ""))
	r.refused(err, "keeps changing")
}

func TestUnusedInputsGo(t *testing.T) {
	r := newRig(t, "echo a >a")
	tidy := func() bool {
		inputs, _ := os.ReadDir(r.site.inputs())
		for _, input := range inputs {
			r.must(os.Chtimes(r.site.input(Version(input.Name())), time.Time{}, time.Now().Add(-InputRetention)))
		}
		answer, err := r.call(t.Context(), Request{Op: Expire})
		r.must(err)
		return answer.HoldsFiles
	}
	r.run(r.attempt("a", ""), "mkdir -p locked/in; chmod 500 locked")
	if !tidy() {
		t.Error("an input went while its task ran")
	}
	if answer, err := r.call(t.Context(), Request{Op: Remove, Worker: 1}); err != nil || !answer.HoldsFiles {
		t.Errorf("an input went with its last task: %+v, %v", answer, err)
	}
	if stocked, left := tidy(), r.read(string(r.site)); stocked || len(left) > 0 {
		t.Errorf("the depot still holds %q", left)
	}
}

func TestFileThatGrowsWithinAnInputFolderIsSentAsFarAsItIs(t *testing.T) {
	r := newRig(t, "mkdir out; echo first >out/log")
	r.intercept = func(Request, *Answer) { r.shell(r.dir, "echo more >>out/log") }
	r.run(r.attempt(".", ""), `test "$(head -n 1 out/log)" = first`)
}

package files

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// rig is a job's folder, a SiteDir, and the connection between them.
type rig struct {
	*testing.T
	dir      string // has a folder of its own around it, which nothing may touch
	site     SiteDir
	transfer *Transfer
	// intercept sees each request, and may change its answer.
	intercept func(Request, *Answer)

	mu     sync.Mutex
	last   model.AttemptID
	sent   int64
	speeds []float64
}

// newRig has a script fill the job's folder.
func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir() + "/job", site: SiteDirAmong(t.TempDir(), "lab"), intercept: func(Request, *Answer) {}}
	r.transfer = NewTransfer(func(speed float64) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.speeds = append(r.speeds, speed)
	})
	r.must(os.Mkdir(r.dir, 0o700))
	r.shell(r.dir, script)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) refused(err error, words string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.Errorf("the error is %v, want one that says %q", err, words)
	}
}

func (r *rig) shell(dir, script string) {
	r.Helper()
	cmd := exec.Command("sh", "-euc", "umask 022; "+script)
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", script, err, said)
	}
}

func (r *rig) call(ctx context.Context, request Request) (Answer, error) {
	answer, err := r.site.Serve(ctx, request)
	if request.Op == Put {
		r.mu.Lock()
		r.sent += totalLength(request.Pieces)
		r.mu.Unlock()
	}
	r.intercept(request, &answer)
	return answer, err
}

// attempt returns that of the next attempt. Spaces divide the paths.
func (r *rig) attempt(in, out string) *AttemptFiles {
	r.last++
	return &AttemptFiles{Plan: Plan{Dir: r.dir, In: strings.Fields(in), Out: strings.Fields(out)}, Worker: 1, Attempt: r.last, Call: r.call}
}

// run sends the attempt's inputs, runs a script among them, and returns where.
func (r *rig) run(t *AttemptFiles, script string) string {
	r.Helper()
	dir, err := r.transfer.SendInputs(r.Context(), t)
	r.must(err)
	r.must(Occupy(dir))
	r.shell(dir, script)
	return dir
}

// bring fetches and publishes the attempt's outputs.
func (r *rig) bring(t *AttemptFiles) error {
	defer func() { r.must(t.RemoveDrafts()) }()
	staged, err := r.transfer.FetchOutputs(r.Context(), t)
	if err != nil {
		return err
	}
	_, err = staged.Publish()
	return err
}

// task does all that for an attempt without inputs.
func (r *rig) task(out, script string) error {
	r.Helper()
	t := r.attempt("", out)
	r.run(t, script)
	return r.bring(t)
}

// contents maps the files below a folder to their text, and links to "link".
type contents map[string]string

func (r *rig) read(dir string) contents {
	all := contents{}
	r.must(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case !entry.Type().IsRegular():
			all[path] = "link"
		default:
			var text []byte
			text, err = os.ReadFile(filepath.Join(dir, path))
			all[path] = strings.TrimSpace(string(text))
		}
		return err
	}))
	return all
}

func (r *rig) holds(dir string, want contents) {
	r.Helper()
	if got := r.read(dir); !maps.Equal(got, want) {
		r.Errorf("%s holds %.40q, want %.40q", dir, got, want)
	}
}

func (r *rig) around() string { return filepath.Dir(r.dir) }

func (r *rig) hasModes(dir string, want map[string]fs.FileMode) {
	r.Helper()
	for path, mode := range want {
		info, err := os.Stat(filepath.Join(dir, path))
		r.must(err)
		if info.Mode()&^fs.ModeDir != mode {
			r.Errorf("%s has the mode %v, want %v", path, info.Mode(), mode)
		}
	}
}

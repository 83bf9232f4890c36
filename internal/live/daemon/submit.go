package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	longestKey  = 1024 // bytes
	longestKind = 200  // bytes; a kind is a key to what was learned, and is stored with every change
)

// Submit queues a job or a pipeline, and returns once it is durable. Rejection is not an error.
func (d *Daemon) Submit(ctx context.Context, s Submission) (Receipt, error) {
	if err := s.prepare(); err != nil {
		return Receipt{}, err
	}
	return patiently(ctx, func() (Receipt, error) {
		return d.offer(ctx, s.mode(), func() (Receipt, error) { return d.submit(ctx, s) })
	})
}

// mode gives a commit of its own to a submission that reads other jobs from the store.
func (s *Submission) mode() loop.Mode {
	if len(s.After) > 0 || s.OnlyNew || slices.ContainsFunc(s.Steps, func(step Step) bool { return step.OnlyNew }) {
		return loop.Alone
	}
	return loop.Shared
}

// offer has the loop decide on a submission, and completes the receipt once that is durable.
func (d *Daemon) offer(ctx context.Context, mode loop.Mode, decide func() (Receipt, error)) (Receipt, error) {
	var receipt Receipt
	return loop.Change(ctx, d, mode,
		func() (err error) {
			receipt, err = decide()
			return err
		},
		func() (_ Receipt, err error) {
			if id := receipt.Job.ID; id != 0 {
				receipt.Job, err = d.Queries.View(spec.Ref{ID: id})
			}
			return receipt, err
		})
}

// submit decides on a submission. Of a job that is queued it gives only the id.
func (d *Daemon) submit(ctx context.Context, s Submission) (receipt Receipt, err error) {
	// The key comes first: a repeat is answered alike even once its deadline has passed.
	if id, err := d.jobWithKey(ctx, s.Key); err != nil || id != 0 {
		return Receipt{Job: query.Job{ID: id}, Repeated: id != 0}, err
	}
	s.Spec.Confidence = cmp.Or(s.Spec.Confidence, d.setup.settings.Confidence)
	if err := d.findParents(ctx, &s); err != nil {
		return Receipt{}, err
	}
	if len(s.Steps) > 0 {
		return d.submitPipeline(ctx, s)
	}
	skipped, err := d.keepNew(ctx, &s)
	switch {
	case err != nil:
	case s.Spec.Tasks == 0:
		receipt = d.nothingNew(s)
	default:
		receipt, err = d.admit(s)
	}
	receipt.Skipped = skipped
	return receipt, err
}

func (d *Daemon) admit(s Submission) (Receipt, error) {
	if err := cmp.Or(s.badFiles, d.checkDeadline(s.Spec.Deadline), d.unmet(&s.Spec), d.checkRunnable(&s.Spec)); err != nil {
		return Receipt{}, err
	}
	if s.Sweep.Split != nil {
		d.divide(&s)
	}
	if s.DryRun {
		return d.unqueued(s, d.core.Quote(d.now, s.Spec)), nil
	}

	// Once the core has the job there is no way back, so what can fail comes first.
	id := d.lastJob + 1
	if err := d.envs.save(id, s.inheritance()); err != nil {
		return Receipt{}, err
	}
	events := d.step(core.Submit{ID: id, Spec: s.Spec})
	job := events[slices.IndexFunc(events, answersSubmit)].Job
	if job.Verdict.Rejected {
		d.eraseEnv(id)
		return d.unqueued(s, job.Verdict), nil
	}
	d.accept(job, &s, s.inheritance(), nil)
	return Receipt{Job: query.Job{ID: id}, LeftOut: d.leftOut(&s.Spec)}, nil
}

// accept holds a job that the core has taken, and adds it to the coming commit.
func (d *Daemon) accept(job *model.Job, s *Submission, env inheritance, vars []string) {
	submission := store.Submission{Name: s.Name, Key: s.Key, Command: s.Command, Dir: s.Dir, In: s.In, Out: s.Out, Notify: s.Notify, Token: s.Token}
	d.lastJob = job.ID
	d.hold(job.ID, submission, s.Sweep, env)
	d.pending.Accepted = append(d.pending.Accepted, store.Accepted{Job: job, Submission: submission, Sweep: s.Sweep, Vars: vars})
}

// divide cuts a submission's range for the sites as they are now. Parts of
// another size take another time, so each size has a history of its own.
func (d *Daemon) divide(s *Submission) {
	whole := s.Sweep.Split
	s.Spec.Split = d.core.Divide(&s.Spec, whole.Items())
	s.Sweep.Split = whole.Cut(s.Spec.Split)
	s.Spec.Tasks = s.Sweep.Len()
	s.Spec.Kind += model.Kind(fmt.Sprintf(" in parts of %.2g", whole.Unit(s.Spec.Split)))
}

func answersSubmit(e model.Event) bool {
	return e.Kind == model.JobAccepted || e.Kind == model.JobRefused
}

// jobWithKey returns the id of the job that was accepted with key, or 0.
func (d *Daemon) jobWithKey(ctx context.Context, key string) (model.JobID, error) {
	if key == "" {
		return 0, nil
	}
	for _, accepted := range d.pending.Accepted {
		if accepted.Key == key {
			return accepted.Job.ID, nil
		}
	}
	switch job, err := d.store.JobByKey(ctx, key); {
	case errors.Is(err, store.ErrNotFound):
		return 0, d.checkKeyUnspent(ctx, key)
	case err != nil:
		return 0, err
	default:
		return job.ID, nil
	}
}

func (d *Daemon) unqueued(s Submission, verdict model.Verdict) Receipt {
	job := query.Job{
		Submission: store.Submission{Name: s.Name, Command: s.Command, Dir: s.Dir, In: s.In, Out: s.Out},
		Spec:       s.Spec, State: model.JobWaiting,
		Submitted: d.now, Started: model.Never, Finished: model.Never,
		Verdict: verdict, Outlook: verdict.Outlook, Tasks: model.TaskCounts{Total: s.Spec.Tasks},
	}
	if verdict.Rejected {
		job.State = model.JobRejected
	}
	return Receipt{Job: job, LeftOut: d.leftOut(&s.Spec)}
}

func (d *Daemon) checkDeadline(deadline model.Time) error {
	if deadline <= d.now {
		return refuse(ErrBadInput, "the deadline %s has passed; give a later one", timestamp(deadline))
	}
	return nil
}

// checkRunnable refuses a job that the sites could never run, and any job while
// it is unclear what the sites are.
func (d *Daemon) checkRunnable(spec *model.JobSpec) error {
	if d.setup.problem != nil {
		return d.setup.problem
	}
	if err := d.core.Check(spec); err != nil {
		unknown := d.unknownSites(spec)
		if unknown != nil && len(spec.Sites) == 1 {
			return badInput(unknown) // to ask for less would not help
		}
		return badInput(errors.Join(unknown, err))
	}
	return nil
}

// prepare checks and completes all that does not depend on the daemon's state.
// It runs outside the loop, since it takes time in step with the sweep.
func (s *Submission) prepare() (err error) {
	s.Spec.Deadline = min(cmp.Or(s.Spec.Deadline, model.Never), model.Never)
	s.Spec.Late = cmp.Or(s.Spec.Late, model.LateRun)
	s.Spec.Needs.CPUs = cmp.Or(s.Spec.Needs.CPUs, 1)
	if err := cmp.Or(s.checkText(), checkSpec(&s.Spec), checkCue(&s.Spec), s.checkNotify(), s.checkOnlyNew()); err != nil {
		return badInput(err)
	}
	if s.Env, err = inheritable(s.Env, s.Export); err != nil {
		return err
	}
	if err := s.checkPlaceholders(slices.Concat(s.Env, s.stepEnv)); err != nil {
		return badInput(err)
	}
	s.Spec.Tasks, s.Spec.Kind = max(s.Sweep.Len(), 1), kindOf(s.Name, s.Command)
	s.inputsLater = s.inputsLater || len(s.After)+len(s.Spec.After) > 0
	s.badFiles = s.auditFiles()
	return s.prepareSteps()
}

func (s *Submission) checkText() error {
	holdsZero := func(text string) bool { return strings.ContainsRune(text, 0) }
	notUnicode := func(text string) bool { return !utf8.ValidString(text) }
	switch {
	case len(s.Command) == 0 || s.Command[0] == "":
		return errors.New("there is no command to run")
	case slices.ContainsFunc(s.Command, holdsZero):
		return errors.New("the command holds a zero byte, which no program can be given")
	case !filepath.IsAbs(s.Dir) || holdsZero(s.Dir):
		return fmt.Errorf("the folder %q is not an absolute path", s.Dir)
	case len(s.Key) > longestKey:
		return fmt.Errorf("the key has %d bytes; use one of at most %d", len(s.Key), longestKey)
	case len(s.Spec.Image) > longestKey || strings.ContainsFunc(s.Spec.Image, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("%.80q is not the name of an image, such as python:3.13", s.Spec.Image)
	case notUnicode(s.Name):
		return fmt.Errorf("the name %q is not UTF-8 text; choose another", s.Name)
	}
	for i, row := range s.Sweep.Rows {
		if slices.ContainsFunc(row, notUnicode) || slices.ContainsFunc(row, holdsZero) {
			return fmt.Errorf("the parameters of task %d are not UTF-8 text: %q", i+1, row)
		}
	}
	if s.Name != "" {
		return spec.CheckJobName(s.Name)
	}
	return nil
}

func checkSpec(spec *model.JobSpec) error {
	switch {
	case !(spec.Confidence >= 0 && spec.Confidence < 1):
		return fmt.Errorf("the confidence is %v, and must lie between 0 and 1", spec.Confidence)
	case spec.Late != model.LateRun && spec.Late != model.LateStop:
		return fmt.Errorf("a late job can %q or %q, not %q", model.LateRun, model.LateStop, spec.Late)
	case spec.Retries < 0 || spec.MaxFails < 0 || spec.Timeout < 0:
		return errors.New("the retries, the most failures and the timeout cannot be negative")
	}
	return checkEstimate(spec.Takes)
}

func checkEstimate(takes model.Estimate) error {
	if takes.Low < 0 || takes.Low > takes.High || takes.High >= model.Forever {
		return errors.New("an estimate runs from a shorter time to a longer one, as in 20m..40m")
	}
	return nil
}

// kindOf says which jobs learn from one another. Quoting keeps a command's
// arguments apart, and turns any bytes into text.
func kindOf(name string, command []string) model.Kind {
	kind := cmp.Or(name, fmt.Sprintf("%q", command))
	if len(kind) > longestKind {
		kind = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(kind)))
	}
	return model.Kind(kind)
}

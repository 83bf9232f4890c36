package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/rpc"
	"net/url"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/remote"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Observe answers from the watch, and from what each pod last said. It waits for no pod.
func (d *Driver) Observe(ctx context.Context, ids []model.WorkerID) (map[model.WorkerID]driver.Status, error) {
	err := d.survey(ctx, ids)
	d.mu.Lock()
	defer d.mu.Unlock()
	statuses := map[model.WorkerID]driver.Status{}
	for _, id := range ids {
		w := d.worker(id)
		d.tend(w)
		statuses[id] = w.status
	}
	err = errors.Join(d.blind, err)
	failedBefore := d.troubled.Swap(err != nil)
	if err != nil && !failedBefore {
		d.recheck.Request()
	}
	return statuses, err
}

// Hindrance says why the oldest of the site's workers that wait has not started.
func (d *Driver) Hindrance() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(d.workers)) {
		if w := d.workers[id]; w.site.Name == d.site.Name && w.waits != "" {
			return w.waits
		}
	}
	return ""
}

func (w *worker) runs() bool { return w.pod != nil && w.pod.state().Running != nil }

func (w *worker) beat() time.Duration { return max(span(w.site.Heartbeat), firstRetryDelay) }

// survey finds out what no pod tells: whether a Job exists, and what holds it up. It makes
// two requests for all the workers whose pods do not run, at most once a heartbeat.
func (d *Driver) survey(ctx context.Context, ids []model.WorkerID) error {
	var waiting []*worker
	due := false
	d.mu.Lock()
	for _, id := range ids {
		if w := d.worker(id); w.status.State != driver.Gone && !w.runs() && d.pods != nil && d.blind == nil {
			waiting = append(waiting, w)
			due = due || time.Since(d.surveyed) >= w.beat()
		}
	}
	if due {
		d.surveyed = time.Now()
	}
	d.mu.Unlock()
	if !due {
		return nil
	}
	c, err := d.connect()
	if err != nil {
		return err
	}
	jobs, err := list[*job](ctx, c, c.url(batchAPI, "jobs", d.ours()))
	if err != nil {
		return err
	}
	events, err := list[event](ctx, c, c.url(coreAPI, "events", url.Values{"fieldSelector": {"type=Warning"}}))
	warnings := map[uid][]event{}
	for _, e := range events.Items {
		warnings[e.InvolvedObject.UID] = append(warnings[e.InvolvedObject.UID], e)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range waiting {
		switch i := slices.IndexFunc(jobs.Items, func(j *job) bool { return j.Metadata.worker() == w.id }); {
		case w.pod != nil:
			w.warnings = warnings[w.pod.Metadata.UID]
		case i >= 0:
			w.job = jobs.Items[i]
			w.meet(w.job.obstacle(warnings[w.job.Metadata.UID]))
		case w.job != nil:
			w.markGone(gone("Job %s was deleted", d.jobName(w.id)))
		case w.size != nil:
			w.markGone(gone("somebody else's Job is named %s", d.jobName(w.id)))
		default:
			w.markGone(driver.Status{State: driver.Gone})
		}
	}
	return err
}

func (w *worker) meet(o obstacle) {
	w.waits = o.why
	if o.hopeless {
		w.markGone(gone("%s", o.why))
	}
}

// tend takes the next step that a worker's state calls for. The caller holds mu.
func (n *namespace) tend(w *worker) {
	p := w.pod
	switch {
	case w.status.State == driver.Gone || p == nil:
	case !w.runs() && w.far == nil:
		w.meet(p.obstacle(w.warnings))
	case n.blind == nil && w.stranded():
		w.markGone(gone("node %s has stopped answering, with pod %s on it", p.Spec.NodeName, p.Metadata.Name))
	case !w.probing && (w.status.State == driver.Unknown || time.Since(w.probed) >= w.beat()):
		if w.far == nil {
			w.far = n.attach(w)
			w.waits = ""
		}
		w.probing = true
		w.probed = time.Now()
		go n.probe(w, w.far, w.size)
	}
}

// stranded reports whether both duly and the cluster have lost touch with a
// pod. On a node that is lost, a pod never ends, even once it is deleted.
func (w *worker) stranded() bool {
	suspect := w.pod.leaving() || w.pod.Status.Conditions.find("Ready", "False") != nil
	return suspect && !w.silent.IsZero() && time.Since(w.silent) >= span(w.site.LostAfter)
}

// attach returns the driver inside a worker's pod. It does not dial.
func (n *namespace) attach(w *worker) *remote.Driver {
	site := w.site
	image, workdir := w.pod.setting()
	site.Host, site.Workdir = "the image "+image, workdir
	launcher := remote.Launcher{Host: site.Host, Workdir: workdir, Runner: site.Runner, Program: n.program}
	return remote.NewHost(w.life, dialer{n, w.pod.Metadata.Name, launcher}).Driver(remote.Place{Site: site, DaemonID: n.daemonID})
}

// probe asks a pod how its runner stands, and first starts one if given a size. A worker
// that an earlier daemon saw up has none, so a pod that replaces its own gets no runner.
func (n *namespace) probe(w *worker, far *remote.Driver, size *model.Resources) {
	var statuses map[model.WorkerID]driver.Status
	var err error
	if size != nil && w.site.Runner == "" {
		err = n.install(w, far)
	}
	if size != nil && err == nil {
		err = far.Start(w.life, w.id, *size, model.Forever, nil)
	}
	if err == nil {
		statuses, err = far.Observe(w.life, []model.WorkerID{w.id})
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	w.probing = false
	switch {
	case w.status.State == driver.Gone:
	case err == nil:
		w.hear(statuses[w.id])
	case size != nil && !w.pod.leaving() && (errors.As(err, new(permanentError)) || errors.As(err, new(rpc.ServerError))):
		w.markGone(gone("%v", err))
	default:
		w.waits = fmt.Sprintf("pod %s does not answer: %v", w.pod.Metadata.Name, err)
		if w.silent.IsZero() {
			w.silent = w.probed
		}
	}
}

// maxInstalls is how many pods are sent duly at a time. If all of a sweep's
// pods shared the bandwidth, none would start before the last.
const maxInstalls = 4

// install makes the first call to a pod, which brings duly there.
func (n *namespace) install(w *worker, far *remote.Driver) error {
	select {
	case n.installs <- struct{}{}:
		defer func() { <-n.installs }()
	case <-w.life.Done():
	}
	_, err := far.Observe(w.life, nil)
	return err
}

// hear records a pod's answer. One whose runner has gone may still hold results.
func (w *worker) hear(status driver.Status) {
	if !w.answered() {
		close(w.met)
	}
	if status.State == driver.Gone {
		fate := w.pod.fate()
		switch {
		case fate.Why != "":
			status = fate
		case status.Evicted:
			return // The kubelet gives its reason only once the pod has ended.
		}
	}
	status.Node = w.pod.Spec.NodeName
	w.status = status
	w.size = nil
	w.waits = ""
	w.silent = time.Time{}
}

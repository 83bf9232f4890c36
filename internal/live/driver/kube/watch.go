package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The pauses between tries to reach the API server double from the first to the longest,
// so that a short fault costs little time and a server that is down gets little load.
const (
	firstRetryDelay = 250 * time.Millisecond
	maxRetryDelay   = 30 * time.Second
	// watchLength is how long one request of a watch lasts.
	watchLength = 5 * time.Minute
)

// namespace is what this process knows of its own pods in one namespace. The
// drivers of all the sites there share it, and so share one watch.
type namespace struct {
	ctx      context.Context
	address  address
	daemonID string
	program  driver.Program
	client   atomic.Pointer[client]
	installs chan struct{} // holds one for each pod that is being sent duly

	mu          sync.Mutex // never held through a request
	workers     map[model.WorkerID]*worker
	pods        map[model.WorkerID]*pod // nil until they have been listed
	watching    bool
	watchErr    error     // why the watch is broken, if it is
	jobsChecked time.Time // when the last survey began
}

// connect returns the client, and reads the kubeconfig if there is none yet.
func (n *namespace) connect() (*client, error) {
	if c := n.client.Load(); c != nil {
		return c, nil
	}
	return n.reconnect()
}

// reconnect reads the kubeconfig again, since it may have been renewed.
func (n *namespace) reconnect() (*client, error) {
	c, err := n.address.open()
	if err == nil {
		n.client.Store(c)
	}
	return c, err
}

// ownSelector selects what this daemon has made.
func (n *namespace) ownSelector() url.Values {
	return url.Values{"labelSelector": {ownerLabel + "=" + n.daemonID}}
}

// watch follows the pods for as long as there are workers. After any error,
// such as a version that has expired, it begins again with a list.
func (n *namespace) watch() {
	version := ""
	retry := backoff.Backoff{First: firstRetryDelay, Max: maxRetryDelay}
	for n.keepWatching() {
		began := time.Now()
		c, err := n.connect()
		if err == nil && version == "" {
			version, err = n.relist(c)
		}
		if err == nil {
			version, err = n.follow(c, version)
		}
		if err != nil && !refusedWith(err, http.StatusGone) {
			n.mu.Lock()
			n.watchErr = err
			n.mu.Unlock()
		}
		if time.Since(began) > maxRetryDelay {
			retry.Reset()
		}
		retry.Wait(n.ctx)
	}
}

// keepWatching reports whether the watch is to go on, and otherwise forgets what it has seen.
func (n *namespace) keepWatching() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.watching = len(n.workers) > 0 && n.ctx.Err() == nil
	if !n.watching {
		n.pods = nil
		n.watchErr = nil
	}
	return n.watching
}

func (n *namespace) relist(c *client) (version string, _ error) {
	found, err := list[*pod](n.ctx, c, c.url(coreAPI, "pods", n.ownSelector()))
	if err != nil {
		return "", err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	missing := map[uid]*pod{}
	for _, p := range n.pods {
		missing[p.Metadata.UID] = p
	}
	for _, p := range found.Items {
		delete(missing, p.Metadata.UID)
	}
	n.pods = map[model.WorkerID]*pod{}
	n.watchErr = nil
	for _, p := range missing {
		n.recordPod(p, true)
	}
	for _, p := range found.Items {
		n.recordPod(p, false)
	}
	return found.Metadata.ResourceVersion, nil
}

// follow applies changes until the request ends. It returns the version to go on from, or none with an error.
func (n *namespace) follow(c *client, version string) (string, error) {
	ctx, cancel := context.WithTimeout(n.ctx, watchLength+requestLimit)
	defer cancel()
	query := n.ownSelector()
	query.Set("watch", "true")
	query.Set("resourceVersion", version)
	query.Set("allowWatchBookmarks", "true")
	query.Set("timeoutSeconds", strconv.Itoa(int(watchLength.Seconds())))
	stream, err := c.send(ctx, http.MethodGet, c.url(coreAPI, "pods", query), nil)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	for changes := json.NewDecoder(stream); ; {
		var change struct {
			Type   string
			Object json.RawMessage
		}
		if err := changes.Decode(&change); errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return "", c.unreachable(err)
		}
		if change.Type == "ERROR" {
			var said refusal
			err := json.Unmarshal(change.Object, &said)
			return "", cmp.Or[error](err, said)
		}
		p := new(pod)
		if err := json.Unmarshal(change.Object, p); err != nil {
			return "", c.unreachable(err)
		}
		version = p.Metadata.ResourceVersion
		if change.Type != "BOOKMARK" {
			n.mu.Lock()
			n.recordPod(p, change.Type == "DELETED")
			n.mu.Unlock()
		}
	}
}

// recordPod records a change to a pod. A worker has only the first pod that its Job is
// seen with, though a queue that suspends a Job may give it another. The caller holds mu.
func (n *namespace) recordPod(p *pod, deleted bool) {
	id := p.Metadata.worker()
	if known := n.pods[id]; known != nil && known.Metadata.UID != p.Metadata.UID {
		return
	}
	n.pods[id] = p
	if deleted {
		delete(n.pods, id)
		p.Metadata.DeletionTimestamp = cmp.Or(p.Metadata.DeletionTimestamp, "unseen")
	}
	if w := n.workers[id]; w != nil && (w.pod == nil || w.pod.Metadata.UID == p.Metadata.UID) {
		w.updatePod(p, deleted)
	}
}

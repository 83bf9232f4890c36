package faulttest

import "github.com/duly-scheduler/duly/internal/sched/model"

// planFaults spreads faults over the storm. Each seed has only some kinds, and
// so has those more often than an even mix of all would.
func (w *world) planFaults() {
	kinds := []func(){w.lightFuse}
	for _, kind := range []func(){w.kill, w.suspend, w.jumpClock, w.cutSite, w.killWorker, w.refuseWorkers, w.breakSite, w.breakOtherSites, w.repeatNews, w.choosePolicy} {
		if w.chance(0.5) {
			kinds = append(kinds, kind)
		}
	}
	for range 3 + w.dice.IntN(12) {
		w.after(w.upTo(stormLasts/2), pick(w, kinds...))
	}
}

// lightFuse has the daemon die within its next turn that does anything, or soon after.
func (w *world) lightFuse() {
	if w.stormy {
		w.fuse = 1 + w.dice.IntN(12)
	}
}

func (w *world) kill() {
	if w.process != nil {
		w.process.die()
	}
}

// suspend is a slow commit, or a laptop's sleep.
func (w *world) suspend() {
	if w.process != nil {
		w.process.freeze(w.upTo(pick(w, 5*model.Second, 2*model.Minute)))
	}
}

func (w *world) jumpClock() {
	w.skew += w.upTo(pick(w, 10*model.Second, 20*model.Minute)) * pick[model.Duration](w, -1, 1)
	w.tell("the daemon's clock is now off by %d ms", w.skew)
}

// cutSite has a site go silent. Its tasks run on.
func (w *world) cutSite() {
	s := pick(w, w.sites...)
	w.unsteady[s.name] = true
	cut := &span{site: s.name, from: w.tell("site %s is cut off", s.name), to: never}
	s.cut, w.cuts = s.cut+1, append(w.cuts, cut)
	w.after(w.upTo(stormLasts/2), func() {
		cut.to = w.tell("a cut of site %s is mended", s.name)
		s.cut--
		if w.process != nil {
			w.process.link.nudgeAll()
		}
	})
}

func (w *world) killWorker() {
	if s := pick(w, w.sites...); len(s.runners) > 0 {
		pick(w, s.runners...).crash(pick(w, "", model.Died), "is killed")
	}
}

func (w *world) refuseWorkers() {
	s := pick(w, w.sites...)
	w.tell("site %s starts no workers for a while", s.name)
	s.refusing++
	w.after(w.upTo(stormLasts/4), func() { s.refusing-- })
}

func (w *world) breakSite() { pick(w, w.sites...).failTasks() }

// breakOtherSites breaks all sites but one.
func (w *world) breakOtherSites() {
	spared := pick(w, w.sites...)
	for _, s := range w.sites {
		if s != spared {
			s.failTasks()
		}
	}
}

func (s *site) failTasks() {
	s.tell("every task fails at site %s for a while", s.name)
	s.broken++
	s.after(s.upTo(stormLasts/2), func() { s.broken-- })
}

// repeatNews has the daemon hear some old observations again, in any order.
func (w *world) repeatNews() {
	if p := w.process; p != nil && len(p.link.taken) > 0 {
		for range 5 {
			p.link.deliver(pick(w, p.link.taken...))
		}
	}
}

// calm ends the faults, sets the clock right, and waits for the work to end.
func (w *world) calm() {
	w.tell("calm")
	w.stormy, w.fuse, w.skew = false, 0, 0
	w.after(calmLasts, func() { w.over = true })
	w.awaitEnd()
}

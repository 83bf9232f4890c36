// Package catalog lists the policies that users can choose by name.
package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
	"github.com/duly-scheduler/duly/internal/sched/policy/queue"
)

// Default is the policy that is used unless another is named.
const Default = "duly"

// Entry is a policy that users can choose.
type Entry struct {
	Name    string
	Summary string
	Make    policy.Maker
}

// All returns the named policies, the default first.
func All() []Entry {
	return []Entry{
		{Default, "books by deadline, and promises what it is likely to keep", promise.Duly},
		{"fcfs", "first come, first served", queue.FCFS},
		{"easy", "fcfs, with backfilling that does not delay the head", queue.EASY},
		{"conservative", "fcfs, with backfilling that delays nobody", queue.Conservative},
		{"edf", "easy, with the earliest deadline first", queue.EDF},
		{"preemptive-edf", "the earliest deadline first, suspending or pausing what is due later", queue.PreemptiveEDF},
		{"sjf", "easy, with the smallest job first", queue.SJF},
		{"random", "queues each task at a site drawn by lot", queue.Random},
		{"eg-edf", "books the earliest gap, else by deadline", papers.EGEDF},
		{"castillo", "books where the least idle time is left in front", papers.Castillo},
		{"bot-r", "castillo, repacking before it rejects", papers.BoTR},
		{"biggest-hole", "books the biggest hole, repacking before it rejects", papers.BiggestHole},
		{"ssi", "queues at the site with the best success indicator", papers.SSI},
		{"fi", "queues at the site with the least fault-weighted response time", papers.FI},
		{"dhc", "queues at the fewest sites that hit deadlines, and adapts checkpoints", papers.DHC},
		{"ahswdg", "starts at the idle site with the most pheromone, and migrates", papers.AHSWDG},
		{"bot-r-periodic", "castillo, repacking every minute instead", papers.Advance{Repack: papers.Periodically}.Make},
		{"biggest-hole-periodic", "biggest-hole, repacking every minute instead", papers.Advance{BiggestHole: true, Repack: papers.Periodically}.Make},
	}
}

// Named returns the policy of that name, in any letter case.
func Named(name string) (Entry, error) {
	var names []string
	for _, entry := range All() {
		if strings.EqualFold(entry.Name, name) {
			return entry, nil
		}
		names = append(names, entry.Name)
	}
	if part, ok := strings.CutPrefix(strings.ToLower(name), Default+"-without-"); ok && slices.Contains(promise.Parts(), promise.Part(part)) {
		return Entry{strings.ToLower(name), "the default policy without its " + part, promise.DulyWithout(promise.Part(part))}, nil
	}
	return Entry{}, fmt.Errorf("there is no policy %q; choose from %s", name, strings.Join(names, ", "))
}

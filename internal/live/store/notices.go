package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// NoticeChanges is what a commit stores about notices.
type NoticeChanges struct {
	Reached []model.SiteName // sites that need no person now, so that the next time is news again
	New     []OutboxEntry    // one that repeats a stored one's subject, kind, occasion and recipient is dropped
	Tried   []OutboxEntry    // with their new Delivery
	Default *Default         // nil unless it has changed
}

// Default is whom duly.toml names for the notices of jobs that name nobody.
type Default struct {
	To      spec.Recipient    `json:"to,omitempty"`      // empty for nobody
	Kinds   []spec.NoticeKind `json:"kinds,omitempty"`   // that it gets
	Unknown bool              `json:"unknown,omitempty"` // duly.toml has an error, and named nobody before that
}

// Default returns the one that was last committed.
func (s *Store) Default(ctx context.Context) (Default, error) {
	return one(ctx, s.db, scanJSON[Default], "SELECT entry FROM default_recipient")
}

// putDefault also drops the untried notices that a known default does not want.
// They were stored while it was unknown.
func (w *writer) putDefault(d Default) {
	w.exec("UPDATE default_recipient SET entry = ?", asJSON(&d))
	if !d.Unknown {
		w.exec("DELETE FROM notices WHERE due IS NOT NULL AND recipient = '' AND tries = 0 AND kind NOT IN (SELECT value FROM json_each(?))",
			asJSONList(d.Kinds))
	}
}

func (m NoticeChanges) size() int {
	size := len(m.Reached) + len(m.New) + len(m.Tried)
	if m.Default != nil {
		size++
	}
	return size
}

// Notice is something that a person should hear of, as it stood at that moment.
// It has one subject: a job, a site or a series. It is stored as JSON.
type Notice struct {
	ID     int64           `json:"-"` // the same at every try, and never used twice
	Kind   spec.NoticeKind `json:"kind"`
	At     model.Time      `json:"at"`
	Job    *NoticeJob      `json:"job,omitempty"`
	Site   *NoticeSite     `json:"site,omitempty"`
	Series *NoticeSeries   `json:"series,omitempty"`
}

// NoticeJob is a job that is at risk, late, failed or done.
type NoticeJob struct {
	ID       model.JobID      `json:"id"`
	Name     string           `json:"name"`
	State    model.JobState   `json:"state"`
	Deadline model.Time       `json:"deadline"`
	Finished model.Time       `json:"finished"` // Never until it is over
	Outlook  model.Outlook    `json:"outlook"`
	Tasks    model.TaskCounts `json:"tasks"`
}

// NoticeSite is a site that needs a person.
type NoticeSite struct {
	Name    model.SiteName `json:"name"`
	Trouble string         `json:"trouble"` // with what would help
}

// NoticeSeries is a series whose next run cannot be booked.
type NoticeSeries struct {
	ID      model.JobID `json:"id"`
	Name    string      `json:"name"`
	Trouble string      `json:"trouble"`
}

// OutboxEntry is a notice on its way to one recipient.
type OutboxEntry struct {
	Notice
	To       spec.Recipient
	Dir      string     // that a command runs in
	Occasion model.Time // tells it from others of its kind and subject
	Delivery
}

// Delivery is how far a notice has got. It has arrived if there is neither a next try nor trouble.
type Delivery struct {
	Due     model.Time // of the next try; Never if there is none
	Tries   int
	Trouble string // why the last try failed, if it did
}

func (w *writer) putNotices(m NoticeChanges) {
	for _, site := range m.Reached {
		w.exec("DELETE FROM notices WHERE job = 0 AND site = ?", site)
	}
	for _, n := range m.New {
		var job model.JobID
		var site model.SiteName
		switch {
		case n.Job != nil:
			job = n.Job.ID
		case n.Series != nil:
			job = -n.Series.ID // its own id is its first run's. As with a removed job, the row goes after the last try
		default:
			site = n.Site.Name
		}
		w.exec(insertNotice, job, site, n.Kind, n.Occasion, n.To, []byte(n.Dir), asJSON(&n.Notice), n.At)
	}
	for _, n := range m.Tried {
		w.exec("UPDATE notices SET due = nullif(?, ?), tries = ?, trouble = ? WHERE id = ?", n.Due, model.Never, n.Tries, n.Trouble, n.ID)
		w.exec("DELETE FROM notices WHERE id = ? AND due IS NULL AND job <> 0 AND job NOT IN (SELECT job FROM submissions)", n.ID)
	}
	if m.Default != nil {
		w.putDefault(*m.Default)
	}
}

// insertNotice gives a notice an id that is no lower than its time. Recipients drop
// an id that they have seen, and a restored or new store does not know which those are.
const insertNotice = `INSERT INTO notices (id, job, site, kind, occasion, recipient, dir, notice, due)
	VALUES (max(?8, ifnull((SELECT seq + 1 FROM sqlite_sequence WHERE name = 'notices'), 1)), ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
	ON CONFLICT DO NOTHING`

const selectNotices = "SELECT id, notice, recipient, dir, occasion, due, tries, trouble FROM notices "

func scanNotice(row scanner) (n OutboxEntry, err error) {
	var due *model.Time
	err = row.Scan(&n.ID, asJSON(&n.Notice), &n.To, &n.Dir, &n.Occasion, &due, &n.Tries, &n.Trouble)
	n.Due = model.Never
	if due != nil {
		n.Due = *due
	}
	return n, err
}

// NextNotice returns the notice that is due first, of those to other recipients than the busy ones.
func (s *Store) NextNotice(ctx context.Context, busy []spec.Recipient) (OutboxEntry, error) {
	return one(ctx, s.db, scanNotice,
		selectNotices+"WHERE due IS NOT NULL AND recipient NOT IN (SELECT value FROM json_each(?)) ORDER BY due, id LIMIT 1", asJSONList(busy))
}

// Notices returns those about a job, oldest first.
func (s *Store) Notices(ctx context.Context, job model.JobID) ([]OutboxEntry, error) {
	return all(ctx, s.db, scanNotice, selectNotices+"WHERE job = ? ORDER BY id", job)
}

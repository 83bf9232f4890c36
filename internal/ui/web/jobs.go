package web

import (
	"fmt"
	"strings"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

const jobsInPage = 25

// jobList is one page of the jobs that match a search: the unfinished ones by concern, and then the newest.
type jobList struct {
	Rows  []row
	Pager pager
}

func (jobList) Title() string { return "Jobs" }

func (s *dashboard) jobs(v *visit) (content, error) {
	const mostWords = 20
	words := strings.Fields(v.Param("q"))
	if len(words) > mostWords {
		return nil, badInput(fmt.Errorf("a search takes at most %d words", mostWords))
	}
	page, err := v.page(jobsInPage)
	if err != nil {
		return nil, err
	}
	open, err := s.source.MatchUnfinished(v.Context(), words)
	if err != nil {
		return nil, err
	}
	rows := mostPressingFirst(rowsOf(open, v.Now))[min(page.Skip, len(open)):min(page.Skip+page.Limit, len(open))]
	ended, err := s.source.MatchEnded(v.Context(), words, api.Page{Skip: max(page.Skip-len(open), 0), Limit: page.Limit - len(rows)})
	return jobList{append(rows, rowsOf(ended.Jobs, v.Now)...), v.pager(page, len(open)+ended.Total)}, err
}

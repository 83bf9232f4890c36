package workload

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// The columns of a file of spans.
const (
	colSite = iota
	colStart
	colEnd
	colLoad
)

var spanColumns = []string{"site", "start", "end", "load"}

// ReadOutages reads a table of site, start and end, in order of start. Spans may overlap.
func ReadOutages(path string, sites []model.SiteName) ([]Outage, error) {
	loads, err := readSpans(path, sites, spanColumns[:colLoad])
	var outages []Outage
	for _, l := range loads {
		outages = append(outages, Outage{Site: l.Site, Start: l.Start, End: l.End})
	}
	return outages, err
}

// ReadLoads reads a table of site, start, end and load, in order of start.
func ReadLoads(path string, sites []model.SiteName) ([]Load, error) {
	return readSpans(path, sites, spanColumns)
}

func readSpans(path string, sites []model.SiteName, columns []string) ([]Load, error) {
	return fromFile(path, func(name string, r io.Reader) ([]Load, error) {
		content, err := unpack(name, r)
		if err != nil {
			return nil, err
		}
		s, err := openSheet(textfile.NewReader(name, content, MaxBytes), columns, len(columns))
		if err != nil {
			return nil, err
		}
		var spans []Load
		for s.next() {
			spans = append(spans, readSpan(s, sites))
		}
		if s.err != nil {
			return nil, s.err
		}
		slices.SortStableFunc(spans, func(a, b Load) int { return cmp.Compare(a.Start, b.Start) })
		return spans, nil
	})
}

func readSpan(s *sheet, sites []model.SiteName) Load {
	site, err := findSite(s.cell(colSite), sites)
	if err != nil {
		s.fail(colSite, err)
	}
	span := Load{Site: site, Start: requiredCell(s, colStart, parseTime), End: requiredCell(s, colEnd, parseTime)}
	if span.End < span.Start {
		s.fail(colEnd, fmt.Errorf("%s is before the start, %s", wording.Quote(s.cell(colEnd)), wording.Quote(s.cell(colStart))))
	}
	if len(s.names) > colLoad {
		span.Share = requiredCell(s, colLoad, share)
	}
	return span
}

// findSite takes any letter case, unless that is all that tells two sites apart.
func findSite(name string, sites []model.SiteName) (model.SiteName, error) {
	if i := slices.Index(sites, model.SiteName(name)); i >= 0 {
		return sites[i], nil
	}
	var names, alike []string
	for _, site := range sites {
		names = append(names, string(site))
		if strings.EqualFold(name, string(site)) {
			alike = append(alike, string(site))
		}
	}
	if len(alike) == 1 {
		return model.SiteName(alike[0]), nil
	}
	const most = 20
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return "", fmt.Errorf("%s is unknown; the sites are %s", wording.Quote(name), strings.Join(names, ", "))
}

// share reads 0.25 or 25%.
func share(s string) (float64, error) {
	digits, percent := strings.CutSuffix(s, "%")
	n, ok := number(strings.TrimSpace(digits))
	if percent {
		n /= 100
	}
	if !ok || n < 0 || n >= 1 {
		return 0, notA(s, "a share from 0 to below 1, such as 0.25 or 25%; a site that is wholly taken has an outage")
	}
	return n, nil
}

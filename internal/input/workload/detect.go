package workload

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/table"
	"github.com/duly-scheduler/duly/internal/input/textfile"
)

// format is a kind of file, as people call it.
type format string

const (
	swf        format = "SWF"
	gwf        format = "GWF"
	sacctText  format = "sacct"
	sacctJSON  format = "sacct JSON"
	sacctFixed format = "fixed-width sacct"
	plainCSV   format = "CSV"
)

var (
	archiveRow = regexp.MustCompile(`^\S+(?:\s+-?[\d.]+){4}(?:\s+\S+){13}`)
	swfHeader  = regexp.MustCompile(`(?i)^;\s*(?:Version|Computer|Max(?:Jobs|Procs|Nodes))\s*:`)
	tableHead  = regexp.MustCompile(`(?i)\bsubmit\b`)
	rule       = regexp.MustCompile(`^-{3,}(?: +-{3,})+$`)
	jsonStart  = regexp.MustCompile(`^\s*(?:\{|\[\s*[{\]])`)
)

// detectFormat tells a file's format from its start. It calls every table plainCSV.
func detectFormat(head []byte) format {
	if jsonStart.Match(head) {
		return sacctJSON
	}
	found, left := plainCSV, table.HeadLines
	for line := range bytes.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.TrimSpace(line)
		switch {
		case swfHeader.Match(line):
			found = swf
		case len(line) == 0, isComment(line):
		case rule.Match(line):
			return sacctFixed
		case tableHead.Match(line):
			found, left = plainCSV, 1 // only a rule below can change that
		case left > 1 && archiveRow.Match(line):
			if bytes.Count(line, []byte("\t")) >= gwfFields-1 || len(bytes.Fields(line)) == gwfFields {
				return gwf
			}
			return swf
		default:
			left--
			if left == 0 {
				return found
			}
		}
	}
	return found
}

// readTable reads a CSV or sacct's text, as its header tells.
func readTable(lines *textfile.Reader) (*Workload, error) {
	header, err := table.FindHeader(lines, slices.Concat(csvColumns, sacctColumns))
	if err != nil {
		return nil, err
	}
	has := func(name string) bool { return locate([]string{name}, header.Columns)[0] >= 0 }
	switch {
	case header.Known == 0:
		return nil, fmt.Errorf("%s is no workload: line %d is not a row of SWF or GWF, which has at least %d fields, "+
			"nor the header of sacct -P, nor that of a CSV with id, submit and runtime", lines.Name(), header.Line, swfFields)
	case !has("runtime") && slices.ContainsFunc([]string{"JobID", "JobIDRaw", "ElapsedRaw", "NCPUS", "AllocCPUS"}, has):
		return readSacct(lines, header)
	default:
		return readCSV(lines)
	}
}

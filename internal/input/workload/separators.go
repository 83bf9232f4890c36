package workload

import "strings"

// separators finds out whether the numbers of a table are ambiguous. 1,500 is one and
// a half only if another number shows the comma to be decimal. The same holds for
// 1.500 in a table that has semicolons or decimal commas.
type separators struct {
	semicolons   bool
	point, comma separatorUse
}

// separatorUse is what a table has shown of its use of the point, or of the comma.
type separatorUse struct {
	decimal   bool  // Some number can only be read with it as the decimal separator.
	ambiguity error // It names the first number in which it may separate thousands.
}

func (m *separators) note(cell string, place func(error) error) {
	at := strings.IndexAny(cell, ".,")
	if at < 0 {
		return
	}
	seen := &m.point
	if cell[at] == ',' {
		seen = &m.comma
	}
	if seen.decimal {
		return
	}
	if _, ok := number(cell); ok && !grouped.MatchString(cell) {
		seen.decimal = true
	} else if ok && seen.ambiguity == nil {
		seen.ambiguity = place(errGrouped(cell))
	}
}

func (m *separators) err() error {
	switch {
	case !m.comma.decimal && m.comma.ambiguity != nil:
		return m.comma.ambiguity
	case !m.point.decimal && (m.semicolons || m.comma.decimal):
		return m.point.ambiguity
	default:
		return nil
	}
}

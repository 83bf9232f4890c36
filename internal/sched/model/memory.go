package model

import (
	"encoding/json"
	"fmt"
)

// MemoryRow is one stored row of what has been learned. A table's name ends in
// its version, as in "runs/1". A nil Value means that the row is gone.
type MemoryRow struct {
	Table string
	Key   string
	Value json.RawMessage
}

// Memory is what the core and its policy have learned, as tables of small
// rows. It tracks which rows change, so that storing it costs what a step
// learned, however much is known.
type Memory struct {
	stored   map[string][]MemoryRow
	changed  []func() (MemoryRow, error)
	tracking bool
}

// NewMemory returns a memory that starts from stored rows and tracks changes.
// The zero Memory starts empty and tracks nothing, which suits a simulation.
func NewMemory(stored []MemoryRow) *Memory {
	m := &Memory{stored: map[string][]MemoryRow{}, tracking: true}
	for _, row := range stored {
		m.stored[row.Table] = append(m.stored[row.Table], row)
	}
	return m
}

// Changes returns the rows that changed since the last call.
func (m *Memory) Changes() ([]MemoryRow, error) {
	changes := make([]MemoryRow, len(m.changed))
	for i, encode := range m.changed {
		var err error
		if changes[i], err = encode(); err != nil {
			return nil, fmt.Errorf("encode %s %q: %w", changes[i].Table, changes[i].Key, err)
		}
	}
	m.changed = m.changed[:0]
	return changes, nil
}

// Table is one table of a Memory, whose rows are stored as JSON.
type Table[Key ~string, Row any] struct {
	memory *Memory
	name   string
	rows   map[Key]*Row
	dirty  map[Key]bool
}

// OpenTable opens the named table. A stored row that no longer decodes is
// left out: what was learned can be learned again.
func OpenTable[Key ~string, Row any](m *Memory, name string) *Table[Key, Row] {
	t := &Table[Key, Row]{memory: m, name: name, rows: map[Key]*Row{}, dirty: map[Key]bool{}}
	for _, stored := range m.stored[name] {
		if row := new(Row); json.Unmarshal(stored.Value, row) == nil {
			t.rows[Key(stored.Key)] = row
		}
	}
	delete(m.stored, name)
	return t
}

// Get returns a row for reading, or nil if there is none.
func (t *Table[Key, Row]) Get(key Key) *Row { return t.rows[key] }

// Edit returns a row for changing, and makes a zero one if there is none.
func (t *Table[Key, Row]) Edit(key Key) *Row {
	row := t.rows[key]
	if row == nil {
		row = new(Row)
		t.rows[key] = row
	}
	t.touch(key)
	return row
}

// Delete removes a row, if it is there.
func (t *Table[Key, Row]) Delete(key Key) {
	if t.rows[key] != nil {
		delete(t.rows, key)
		t.touch(key)
	}
}

func (t *Table[Key, Row]) touch(key Key) {
	if !t.memory.tracking || t.dirty[key] {
		return
	}
	t.dirty[key] = true
	t.memory.changed = append(t.memory.changed, func() (stored MemoryRow, err error) {
		delete(t.dirty, key)
		stored = MemoryRow{Table: t.name, Key: string(key)}
		if row := t.rows[key]; row != nil {
			stored.Value, err = json.Marshal(row)
		}
		return stored, err
	})
}

package sim

// An idTable finds values by ids that count up from 1, at less cost than a map.
type idTable[ID ~int64, T run | worker] []*T

func (r *idTable[ID, T]) get(id ID) *T {
	if int(id) >= len(*r) {
		return nil
	}
	return (*r)[id]
}

func (r *idTable[ID, T]) put(id ID, value *T) {
	for int(id) >= len(*r) {
		*r = append(*r, nil)
	}
	(*r)[id] = value
}

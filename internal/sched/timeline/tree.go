package timeline

import "github.com/duly-scheduler/duly/internal/sched/model"

// A step is a change of free capacity at one instant, and a node of an AVL
// tree ordered by time. Each node also sums up its subtree, so that a search
// passes over any stretch that is all busy or all free in one move.
type step struct {
	at     model.Time
	change model.Resources

	total     model.Resources // of the subtree's changes
	low, high model.Resources // the extremes of their running total

	left, right ref
	height      int32
}

// A ref is a step's index in its tree. Steps live in one slice so that a tree
// is copied in a single move.
type ref int32

// none is the empty subtree. Its step stays zero.
const none ref = 0

type tree struct {
	steps []step
	root  ref
	spare ref // removed steps, chained through left
}

// add adds change to the step at the given time, below n, and returns the
// subtree's new root. A step that comes to nothing is removed.
func (t *tree) add(n ref, at model.Time, change model.Resources) ref {
	if n == none {
		return t.newStep(at, change)
	}
	switch s := &t.steps[n]; {
	case at < s.at:
		left := t.add(s.left, at, change) // may move the slice, and s with it
		t.steps[n].left = left
	case at > s.at:
		right := t.add(s.right, at, change)
		t.steps[n].right = right
	default:
		s.change = s.change.Plus(change)
		if s.change == (model.Resources{}) {
			return t.remove(n)
		}
	}
	return t.balance(n)
}

func (t *tree) newStep(at model.Time, change model.Resources) ref {
	n := t.spare
	if n == none {
		n = ref(len(t.steps))
		t.steps = append(t.steps, step{})
	} else {
		t.spare = t.steps[n].left
	}
	t.steps[n] = step{at: at, change: change, total: change, low: change, high: change, height: 1}
	return n
}

// remove takes n out of the subtree that it heads.
func (t *tree) remove(n ref) ref {
	left, right := t.steps[n].left, t.steps[n].right
	t.steps[n].left, t.spare = t.spare, n
	if right == none {
		return left
	}
	first, rest := t.detachFirst(right)
	t.steps[first].left, t.steps[first].right = left, rest
	return t.balance(first)
}

func (t *tree) detachFirst(n ref) (first, rest ref) {
	s := &t.steps[n]
	if s.left == none {
		return n, s.right
	}
	first, s.left = t.detachFirst(s.left)
	return first, t.balance(n)
}

func (t *tree) balanceFactor(n ref) int32 {
	return t.steps[t.steps[n].right].height - t.steps[t.steps[n].left].height
}

func (t *tree) balance(n ref) ref {
	s := &t.steps[n]
	switch t.balanceFactor(n) {
	case 2:
		if t.balanceFactor(s.right) < 0 {
			s.right = t.rotateRight(s.right)
		}
		return t.rotateLeft(n)
	case -2:
		if t.balanceFactor(s.left) > 0 {
			s.left = t.rotateLeft(s.left)
		}
		return t.rotateRight(n)
	}
	t.sumUp(n)
	return n
}

func (t *tree) rotateLeft(n ref) ref {
	top := t.steps[n].right
	t.steps[n].right, t.steps[top].left = t.steps[top].left, n
	t.sumUp(n)
	t.sumUp(top)
	return top
}

func (t *tree) rotateRight(n ref) ref {
	top := t.steps[n].left
	t.steps[n].left, t.steps[top].right = t.steps[top].right, n
	t.sumUp(n)
	t.sumUp(top)
	return top
}

func (t *tree) sumUp(n ref) {
	s := &t.steps[n]
	left, right := &t.steps[s.left], &t.steps[s.right]
	here := left.total.Plus(s.change)
	low, high := here, here
	if s.left != none {
		low, high = low.Min(left.low), high.Max(left.high)
	}
	if s.right != none {
		low, high = low.Min(here.Plus(right.low)), high.Max(here.Plus(right.high))
	}
	s.total, s.low, s.high = here.Plus(right.total), low, high
	s.height = 1 + max(left.height, right.height)
}

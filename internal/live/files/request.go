package files

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Caller carries a request to a site's Depot. An error means that it may not have
// arrived, and is worth another try.
type Caller func(context.Context, Request) (Answer, error)

// Op says what a depot is asked to do.
type Op string

// The operations, each with the fields of Request that it reads, and those of Answer that it sets.
const (
	Prepare      Op = "lay"   // make an attempt's folder, once: Worker, Attempt, Entries; Dir, unless inputs are lacking
	ListMissing  Op = "lacks" // say what is yet to be sent: Entries; Pieces, with the offsets to go on from
	Put          Op = "put"   // store parts of inputs: Pieces
	List         Op = "list"  // list what an attempt wrote: Worker, Attempt, Paths (none for all); Entries, Removed and Skipped, or Lost
	Get          Op = "get"   // read parts of that: Worker, Attempt, Pieces; Pieces, or Lost
	ListAttempts Op = "roll"  // say which attempts have a folder: Worker; Attempts
	Remove       Op = "drop"  // remove an attempt's folder, or with no Attempt all of a worker's: Worker, Attempt
	Expire       Op = "tidy"  // remove the inputs that have not been used for long, and expired kept files; Stocked
	Clean        Op = "sweep" // remove old inputs and kept files, and find the folders of unknown workers: Sweeping; Haul, Attempts, Strays

	Prune      Op = "prune"     // remove an ended attempt's unchanged inputs and some paths, or its folder if no file is left: Worker, Attempt, Paths; Usage
	Keep       Op = "keep"      // let its folder outlast its worker: Worker, Attempt
	ListKept   Op = "list-kept" // list all that is in it: Worker, Attempt; Entries and Links, or Lost
	GetKept    Op = "get-kept"  // read parts of that: Worker, Attempt, Pieces; Pieces, or Lost
	RemoveKept Op = "drop-kept" // remove kept folders: Attempts

	PickSave    Op = "pick"    // list the newest save on a shelf, and hold it for Get: Worker, Attempt; Count and Entries, or Lost
	Resume      Op = "resume"  // move the partial files on a shelf into the attempt's folder: Worker, Attempt
	ConfirmSave Op = "confirm" // note that a save is home: Worker, Attempt, Count
)

// Request is one thing that is asked of a depot.
type Request struct {
	Op          Op              `cbor:"op"`
	Worker      model.WorkerID  `cbor:"worker"` // whose depot it is, where a site's workers share no disk; 0 for Tidy, Sweep and DropKept
	Attempt     model.AttemptID `cbor:"attempt"`
	Checkpoints bool            `cbor:"checkpoints"` // it concerns the attempt's checkpoints
	Count       int             `cbor:"count"`
	Entries     []Entry         `cbor:"entries"`
	Paths       []string        `cbor:"paths"`
	Pieces      []Piece         `cbor:"pieces"`

	Attempts []model.AttemptID `cbor:"attempts"`
	Cleanup  Cleanup           `cbor:"cleanup"`
}

// Answer is a depot's reply.
type Answer struct {
	Error      string            `cbor:"error"`       // why it could not, worded for the user
	Lost       bool              `cbor:"lost"`        // the attempt's folder is gone, or cannot be trusted
	HoldsFiles bool              `cbor:"holds_files"` // it still holds inputs or kept files
	Dir        string            `cbor:"dir"`
	Count      int               `cbor:"count"`
	Attempts   []model.AttemptID `cbor:"attempts"`
	Entries    []Entry           `cbor:"entries"`
	Removed    []string          `cbor:"removed"` // inputs that the task removed
	Skipped    []string          `cbor:"skipped"` // links that were not followed
	Pieces     []Piece           `cbor:"pieces"`
	Freed      Freed             `cbor:"freed"`
	Strays     []Stray           `cbor:"strays"`
	Usage      Usage             `cbor:"usage"`
	Links      map[string]string `cbor:"links"` // by path, the targets of the entries that are links
}

// Piece is a part of a file.
type Piece struct {
	Entry
	Offset int64  `cbor:"offset"`
	Length int64  `cbor:"length"`
	Data   []byte `cbor:"data"`
}

// last reports whether the piece ends its file.
func (p Piece) last() bool { return p.Offset+p.Length == p.Size }

// The bounds of what one request carries.
const (
	minBatchBytes = 32 << 10
	maxBatchBytes = 2 << 20
	maxPieces     = 256
)

// nextBatch takes a load of at most size bytes off the front of what is left of some files.
func nextBatch(left []Piece, size int64) (load, rest []Piece) {
	for len(left) > 0 && size > 0 && len(load) < maxPieces {
		piece := left[0]
		piece.Length = min(piece.Size-piece.Offset, size)
		load, size = append(load, piece), size-piece.Length
		if left[0].Offset += piece.Length; piece.last() {
			left = left[1:]
		}
	}
	return load, left
}

package spool

import (
	"bytes"
	"reflect"
	"testing"
)

// A whole report arrives whatever a power cut left before it, and however the writes fall.
func FuzzJournal(f *testing.F) {
	f.Add(`{"kind":"started","attempt":1,"start":5}`+"\n"+`{"kind":"ended","att`, uint16(20))
	f.Add("\x00\x00\x00\n{}\nnull\n"+`{"kind":"heartbeat","free_cpu":0.5}`, uint16(70))
	f.Fuzz(func(t *testing.T, leftover string, cut uint16) {
		last := Report{Kind: Ended, Attempt: 7, Job: 3, End: 9, Logs: []Stream{Stderr}}
		journal := bytes.NewBufferString(leftover + "\n")
		encode(journal, last)
		read := func(writes ...string) (all []Report) {
			dir, s := newSpool(t)
			for _, text := range writes {
				appendTo(t, dir.journal(), text)
				reports, err := s.Reports(t.Context(), false)
				check(t, err)
				all = append(all, reports...)
			}
			return all
		}
		text, at := journal.String(), int(cut)%journal.Len()
		whole, halves := read(text), read(text[:at], text[at:])
		if len(whole) == 0 || !reflect.DeepEqual(whole[len(whole)-1], last) || !reflect.DeepEqual(halves, whole) {
			t.Fatalf("%q reads as %+v, and cut at %d as %+v", text, whole, at, halves)
		}
	})
}

// A batch arrives whatever lies in the mailbox before it.
func FuzzMailbox(f *testing.F) {
	f.Add(`{"envs":[["QT1i"]],"orders":[{"attempt":1,"argv":["YQ=="],"env":0}]}`, "a\xff\n")
	f.Add(`{"orders":[{"attempt":1,"env":1}]}`, "b")
	f.Add(`{"stop":[1`, "")
	f.Fuzz(func(t *testing.T, leftover, word string) {
		dir, s := newSpool(t)
		mailbox, err := dir.OpenMailbox()
		check(t, err)
		defer mailbox.Close()
		appendTo(t, dir.mailbox(), leftover)
		sent := Batch{Orders: []Order{{Attempt: 2, Argv: []string{word}, Dir: word, Env: []string{word}}}}
		check(t, s.Post(t.Context(), sent))
		taken, err := mailbox.Take(t.Context())
		check(t, err)
		if got := taken[len(taken)-1]; !reflect.DeepEqual(got, sent) {
			t.Fatalf("behind %q, %+v arrives as %+v", leftover, sent, got)
		}
	})
}

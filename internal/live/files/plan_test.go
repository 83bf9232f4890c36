package files

import "testing"

func TestAuditRefuses(t *testing.T) {
	r := newRig(t, "mkdir folder loop; echo x >file; mkfifo pipe; ln -s .. loop/up")
	for _, test := range []struct{ in, out, says string }{
		{"missing", "", `--in "missing": no such file or directory in ` + r.dir},
		{"folder/*", "", "expands no patterns"},
		{"file,folder", "", "once for each path"},
		{"../x", "", "lies outside the job's folder"},
		{"pipe", "", "neither a file nor a folder"},
		{"loop", "", "a link to a folder that holds it"},
		{"", "folder/../../x", "lies outside the job's folder"},
		{"", "folder/../x", `holds ".."`},
		{"", r.around() + "/x", "lies outside the job's folder"},
		{"", r.dir + "/folder/x", `write "folder/x"`},
		{"", "a\x00b", "zero byte"},
		{"", "file/x", "is a file, not a folder"},
		{"", "file/", "is a file, not a folder"},
	} {
		r.refused(new(Audit).Add(r.attempt(test.in, test.out).Plan), test.says)
	}
}

func TestPathsAreCheckedAgainBeforeACopy(t *testing.T) {
	r := newRig(t, "echo x >../x")
	_, err := r.transfer.SendInputs(t.Context(), r.attempt("../x", ""))
	r.refused(err, "lies outside")
	r.refused(r.bring(r.attempt("", "../x")), "lies outside")
}

func TestAuditOfASweep(t *testing.T) {
	r := newRig(t, "mkdir old; printf 12345678 >common; printf 1 >1; printf 123 >2")
	var audit Audit
	r.must(audit.Add(r.attempt("common 1", "out/1 out/1 old new/").Plan))
	r.must(audit.Add(r.attempt("common 2", "out/2 old new/").Plan))
	if share := audit.InputBytes(); share != 6 {
		t.Errorf("each task's share is %d bytes", share)
	}
	r.refused(audit.Add(r.attempt("", "./out/2").Plan), "would be written by tasks 2 and 3")
	r.must((&Audit{Later: true}).Add(r.attempt("missing", "").Plan))
}

package each_test

import (
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

// The expected values are what GNU parallel prints.
func TestPartsOfPathsAreThoseOfGNUParallel(t *testing.T) {
	spectest.Examples{
		"a.txt": "a|a.txt|.|a", "d/a.b.c": "d/a.b|a.b.c|d|a.b", ".bashrc": "|.bashrc|.|", "d/.rc": "d/|.rc|d|",
		"d.x/a": "d.x/a|a|d.x|a", "a/": "a/||.|", "a/b//": "a/b//||a|", "/a": "/a|a|/|a", "/": "/||/|", "//a": "//a|a|/|a",
		"a//b": "a//b|b|a|b", "a.": "a|a.|.|a", "./a": "./a|a|.|a", "../a.b/": "../a.b/||..|", "..": ".|..|.|.", "a b.c d": "a b|a b.c d|.|a b",
	}.Check(t, readAs("stdin", "{.}", "{/}", "{//}", "{/.}"))
	spectest.Examples{"a,b\nc,d\n": "1|a,b / 2|c,d"}.Check(t, readAs("stdin", "{#}", "{/}"))
	spectest.Examples{"file\nd/a.txt\n": "a|d"}.Check(t, readAs("stdin", "{file/.}", "{FILE//}"))
	spectest.Examples{"#,No.\n7,8.5\n": "7|8.5"}.Check(t, readAs("runs.csv", "{#}", "{No.}"))
}

func TestOtherPlaceholdersOfGNUParallelAreRefused(t *testing.T) {
	const refused = "!is GNU parallel's"
	spectest.Examples{
		"{%}": refused, "{1}": refused, "{2}.bak": refused, "cp {} out/{1}": refused, "{1.}": refused, "{2/.}": refused, "{-1}": refused,
		"{= s/a/b/ =}": refused, "{=": refused, "{..}": refused, "{+/}": refused, "{##}": refused, "{flie.}": "!unknown column",
		"{{1}} {{.}} {{#}}": "{1} {.} {#}", "${#} ${1} {}": "${#} ${1} 1", "[0-9]{2} a{1} {}": "[0-9]{2} a{1} 1",
		`"{0} {1}".format({})`: `"{0} {1}".format(1)`, "{print $1}": "{print $1}", "{1..3} {1,2}": "{1..3} {1,2}",
	}.Check(t, func(arg string) (string, error) { return readAs("stdin", arg)("1\n") })
	spectest.Examples{"file,n\na,1\n": "!name the parameter, as in {file.}"}.Check(t, readAs("runs.csv", "{n}", "{.}"))
	spectest.Examples{"{} {.} {#} {1}": "{} {.} {#} {1}"}.Check(t, func(arg string) (string, error) { return spectest.Commands(spec.Sweep{}, arg) })
}

func TestValuesAfterColonsAreRefused(t *testing.T) {
	spectest.Examples{
		"gzip {} ::: a b": "!duly run --each - --", "gzip :::: files.txt": "!--each files.txt",
		"nice parallel gzip ::: a b": "", "grep :::": "",
	}.Check(t, func(line string) (string, error) { return "", spec.CheckNoValueList(strings.Fields(line)) })
}

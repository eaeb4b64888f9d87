package unwrap_test

import (
	"bytes"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// records unwraps a log that comes in pieces of random sizes. Lines with "lock" are wanted.
func records(log string) (all []unwrap.Record) {
	lines := unwrap.Lines{
		Wanted:    func(line []byte) bool { return bytes.Contains(line, []byte("lock")) },
		IsMessage: func(r unwrap.Record) bool { return strings.Contains(r.Message, "lock") },
		Emit:      func(r unwrap.Record) { all = append(all, r) },
	}
	random := rand.New(rand.NewSource(1))
	for len(log) > 0 {
		n, _ := lines.Write([]byte(log[:min(1+random.Intn(100), len(log))]))
		log = log[n:]
	}
	lines.Flush()
	return all
}

// describe returns WRITER|TIME|MESSAGE, and then any error, exceptions and loose lines.
func describe(r unwrap.Record) string {
	at := ""
	if !r.Time.At.IsZero() {
		at = r.Time.At.Format("2006-01-02 15:04:05Z")
	}
	if r.Time.NoZone {
		at = strings.TrimSuffix(at, "Z")
	}
	if unwrap.NoYear(r.Time.At) {
		at = at[len("2006-"):]
	}
	writer := strings.TrimSpace(r.Writer.Pod.Namespace + " " + r.Writer.Name)
	parts := slices.Concat([]string{writer, at, r.Message, r.Field("err", "error")}, r.Exceptions, r.Loose)
	return strings.TrimRight(strings.Join(parts, "|"), "|")
}

func TestRecords(t *testing.T) {
	t.Parallel()
	const (
		klog    = "E0301 08:00:00.000000       1 a.go:1] "
		runtime = "2026-03-01T09:00:00.000000000+01:00 "
	)
	long := klog + "no lock " + strings.Repeat("x", 150)
	for name, test := range map[string]struct{ log, want string }{
		"klog":               {klog + "no lock", "|03-01 08:00:00|no lock"},
		"klog with fields":   {klog + `"no lock" err="a \"b\""`, `|03-01 08:00:00|no lock|a "b"`},
		"klog's long value":  {klog + "\"no lock\" err=<\n\ta\n\t" + klog + "lock\n >", "|03-01 08:00:00|no lock|<|>"},
		"old klogr":          {klog + `manager "msg"="no lock" "error"="EOF"`, "|03-01 08:00:00|no lock|EOF"},
		"JSON":               {`{"ts":1.772352e+09,"msg":"no lock","error":"EOF"}`, "|2026-03-01 08:00:00Z|no lock|EOF"},
		"JSON, cut short":    {"`" + `{"ts":1772352000000.1,"msg":"no lock","stack":"a`, "|2026-03-01 08:00:00Z|no lock"},
		"Rust's JSON":        {`{"timestamp":"2026-03-01T08:00:00Z","fields":{"message":"no lock"}}`, "|2026-03-01 08:00:00Z|no lock"},
		"zap's console":      {"2026-03-01T16:00:00.000+0800\tERROR\tno lock\t{\"error\": \"EOF\"}", "|2026-03-01 08:00:00Z|ERROR\tno lock\t{\"error\": \"EOF\"}|EOF"},
		"logfmt":             {`time="2026-03-01T08:00:00Z" level=error msg="no lock" error=EOF`, "|2026-03-01 08:00:00Z|no lock|EOF"},
		"klog within logfmt": {`time="2026-03-01T08:00:00Z" msg="` + klog + `no lock"`, "|2026-03-01 08:00:00Z|no lock"},
		"level first":        {"WARN  2026-03-01 08:00:00,120 no lock", "|2026-03-01 08:00:00|no lock"},
		"a date in prose":    {"the lock was built at 2019-01-15T10:00:00Z", "||the lock was built at 2019-01-15T10:00:00Z"},
		"a viewer's field":   {`  message: "no "lock""`, `||no "lock`},
		"colours":            {"\x1b[31m2026/03/01 08:00:00\x1b[0m no \ufffd[1mlock", "|2026-03-01 08:00:00|no lock"},
		"in a frame":         {"│ " + klog + "no lock   │\n  | panic: lock", "|03-01 08:00:00|no lock; ||panic: lock"},
		"after a time in AM": {"3/1/2026 9:00:00 AM" + klog + "no lock", "|03-01 08:00:00|no lock"},
		"CRLF":               {klog + "no lock\r\n", "|03-01 08:00:00|no lock"},

		"kubectl":       {"[pod/a-1/c] " + runtime + klog + "no lock", "pod/a-1/c|2026-03-01 08:00:00Z|no lock"},
		"stern":         {"a-1 c " + klog + "no lock\na-1 c panic: lock", "pod/a-1/c|03-01 08:00:00|no lock; pod/a-1/c||panic: lock"},
		"stern with -A": {"shop a-1 c {\"msg\":\"no lock\"}", "shop pod/a-1/c||no lock"},
		"compose":       {" a_1  | " + klog + "no lock", "a_1|03-01 08:00:00|no lock"},
		"not stern":     {"cert-manager has no lock", "||cert-manager has no lock"},
		"logcli":        {`2026-03-01T08:00:00Z {namespace="shop", pod="a-1"}   ` + klog + "no lock", "shop pod/a-1|2026-03-01 08:00:00Z|no lock"},
		"Grafana text":  {"1772352000000\t2026-03-01T08:00:00.000Z\t{\"msg\":\"no lock\"}", "|2026-03-01 08:00:00Z|no lock"},
		"journald":      {"Mar 01 08:00:00 h u[7]: no lock", "h u[7]|03-01 08:00:00|no lock"},
		"Docker":        {`{"log":"` + klog + `no lock\n","time":"2026-03-01T08:00:00Z"}`, "|2026-03-01 08:00:00Z|no lock"},
		"CRI, in parts": {
			runtime + "stderr P " + klog + "no lo\n" + runtime + "stdout F INFO other\n" + runtime + "stderr F ck",
			"|2026-03-01 08:00:00Z|INFO other; |2026-03-01 08:00:00Z|no lock",
		},

		"wrapped by a terminal": {long[:80] + "\n" + long[80:160] + "\n" + long[160:], "|03-01 08:00:00|" + long[len(klog):]},
		"wrapped within quotes": {klog + "\"no lock\" err=\"connection\nrefused\"", "|03-01 08:00:00|no lock|connection refused"},
		"perhaps wrapped":       {klog + "no lock: Put\n  EOF", "|03-01 08:00:00|no lock: Put||EOF"},
		"a Java stack trace": {
			"2026-03-01 08:00:00 no lock\na.b.FirstException: x\n" + strings.Repeat("\tat a.B.c(B.java:1)\n", 60) + "Caused by: a.SecondError: y\n",
			"|2026-03-01 08:00:00|no lock||a.b.FirstException: x|a.SecondError: y",
		},
		"a Go stack trace": {"2026-03-01T08:00:00Z no lock\nmain.main\n\t/src/main.go:1", "|2026-03-01 08:00:00Z|no lock"},
	} {
		var got []string
		for _, r := range records(test.log) {
			got = append(got, describe(r))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s:\n got %q\nwant %q", name, strings.Join(got, "; "), test.want)
		}
	}
}

func TestALongLogKeepsItsEndsAndWhatIsAroundWantedLines(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 1000 {
		text := "work"
		if i == 500 {
			text = "lock"
		}
		fmt.Fprintf(&log, "[pod/a/c] INFO %s %d\n[pod/b/c] INFO other %d\n", text, i, i)
	}
	var got []string
	for _, r := range records(log.String()) {
		got = append(got, strings.TrimPrefix(r.Message, "INFO "))
	}
	for _, want := range []string{"work 0", "work 499", "lock 500", "work 501", "work 999", "other 0", "other 999"} {
		if !slices.Contains(got, want) || len(got) > 60 {
			t.Errorf("want %q, and few others, in %q", want, got)
		}
	}
}

func TestCalendar(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		times, want string
		newestFirst bool
	}{
		"the year of a later line":     {"0301 08:00:00,2022-03-01T09:10:00Z", "2022-03-01 08:00,2022-03-01 09:10", false},
		"a new year":                   {"2022-12-31T23:10:00Z,0101 00:20:00", "2022-12-31 23:10,2023-01-01 00:20", false},
		"a new year, without any":      {"1231 23:00:00,0101 01:00:00", "1004-12-31 23:00,1005-01-01 01:00", false},
		"a new year, newest first":     {"0101 01:00:00,1231 23:00:00", "1004-01-01 01:00,1003-12-31 23:00", true},
		"the zone of a line beside":    {"0301 15:00:00,0301 16:00:00,2022-03-01T08:00:00Z", "2022-03-01 07:00,2022-03-01 08:00,2022-03-01 08:00", false},
		"an hour's silence is no zone": {"0301 08:00:00,2022-03-01T08:00:00Z,0301 09:00:00", "2022-03-01 08:00,2022-03-01 08:00,2022-03-01 09:00", false},
	} {
		var times []*unwrap.Time
		for text := range strings.SplitSeq(test.times, ",") {
			at := unwrap.ParseTime(text)
			times = append(times, &at)
		}
		new(unwrap.Calendar).Complete(times)
		var got []string
		for _, at := range times {
			got = append(got, at.At.Format(time.DateOnly+" 15:04"))
		}
		if strings.Join(got, ",") != test.want || unwrap.NewestFirst(times) != test.newestFirst {
			t.Errorf("%s: got %s, newest first %t", name, got, unwrap.NewestFirst(times))
		}
	}
}

package dump_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

func TestExports(t *testing.T) {
	t.Parallel()
	// Each has the loss before the error, and a secret in another field.
	fill := strings.NewReplacer(
		"LOSS", "failed to renew lease shop/cart: timed out", "ERROR", "error retrieving resource lock shop/cart: etcdserver: no leader",
		"LATE", "2026-03-01T08:00:09Z", "EARLY", "2026-03-01T08:00:01Z",
	)
	for name, export := range map[string]string{
		"Loki's API": `{"status":"success","data":{"resultType":"streams","result":[{"stream":{"pod":"cart-0","a":"hunter2"},
			"values":[["1772352009000000000","LOSS"],["1772352001000000000","ERROR"]]}]}}`,
		"Grafana's JSON": `[{"line":"LOSS","timestamp":"1772352009000000000","fields":{"pod":"cart-0"}},
			{"line":"ERROR","timestamp":"1772352001000000000","fields":{"pod":"cart-0","a":"hunter2"}}]`,
		"Grafana's CSV": "sep=,\nlabels,Time,Line\n" + `"{""pod"":""cart-0""}",2026-03-01 08:00:09,LOSS` + "\n" + `"{""pod"":""cart-0"",""a"":""hunter2""}",2026-03-01 08:00:01,ERROR`,
		"Elasticsearch": `{"took":1,"hits":{"hits":[{"_source":{"@timestamp":"LATE","log":"LOSS","kubernetes":{"pod_name":"cart-0"}}},
			{"_source":{"@timestamp":"EARLY","log":"ERROR","kubernetes":{"pod_name":"cart-0","annotations":{"message":"hunter2"}}}}]}}`,
		"Kibana, from a spreadsheet": "@timestamp;message;kubernetes.pod.name;a\r\nMar 1, 2026 @ 08:00:09.000;LOSS;cart-0;\r\n;;;\r\nMar 1, 2026 @ 08:00:01.000;ERROR;cart-0;hunter2\r\n",
		"Kibana, with no columns chosen": "_source\n" + `"{""@timestamp"":""LATE"",""log"":""LOSS"",""pod"":""cart-0""}"` + "\n" +
			`"{""@timestamp"":""EARLY"",""log"":""ERROR"",""pod"":""cart-0"",""a"":""hunter2""}"`,
		"unknown headings":     "ts,foo,token,pod\nLATE,LOSS,,cart-0\nEARLY,ERROR, hunter2,cart-0\n",
		"the message first":    "\uFEFFsep=;\nWas geschah;Schlüssel;Wann;Pod\nLOSS;;LATE;cart-0\nERROR; hunter2;EARLY;cart-0\n",
		"quoted cells":         "Export,,,\n" + `"a","","","pod"` + "\n" + `"EARLY","ERROR, again","hunter2","cart-0"` + "\n" + `"LATE","LOSS","","cart-0"`,
		"tabs and bare CRs":    "a\tb\tc\tpod\rEARLY\tERROR\thunter2\tcart-0\rLATE\tLOSS\t\tcart-0\r",
		"lines, unknown key":   `{"a":"LATE","b":{"c":"LOSS"},"pod":"cart-0"}` + "\n" + `{"a":"EARLY","b":{"c":"ERROR","d":"hunter2"},"pod":"cart-0"}`,
		"a list, unknown keys": `{"a":{"rows":[{"b":"LATE","c":"LOSS","pod":"cart-0"},` + "\n" + `{"b":"EARLY","c":"ERROR","d":"hunter2","pod":"cart-0"}]}}`,
		"a column called text": "time,text,note,pod\nLATE,LOSS,,cart-0\nEARLY,ERROR, hunter2,cart-0\n",
		"CloudWatch's events": `{"events":[{"logStreamName":"hunter2","timestamp":1772352009000,"message":"{\"log\":\"LOSS\",\"kubernetes\":{\"pod_name\":\"cart-0\"}}"},
			{"timestamp":1772352001000,"message":"{\"log\":\"ERROR\",\"kubernetes\":{\"pod_name\":\"cart-0\"}}"}]}`,
		"CloudWatch's Insights": `{"results":[[{"field":"@timestamp","value":"2026-03-01 08:00:09.000"},{"field":"@message","value":"LOSS"},{"field":"kubernetes.pod_name","value":"cart-0"}],
			[{"field":"@timestamp","value":"2026-03-01 08:00:01.000"},{"field":"@message","value":"ERROR"},{"field":"kubernetes.pod_name","value":"cart-0"},{"field":"@ptr","value":"hunter2"}]]}`,
		"Datadog's API": `{"data":[{"attributes":{"timestamp":"LATE","message":"LOSS","tags":["pod_name:cart-0"]}},` +
			`{"attributes":{"timestamp":"EARLY","message":"ERROR","tags":["a:hunter2","pod_name:cart-0"]}}]}`,
		"Google Cloud": `[{"timestamp":"LATE","textPayload":"LOSS","resource":{"labels":{"pod_name":"cart-0"}}},
			{"timestamp":"EARLY","jsonPayload":{"msg":"Error retrieving lease lock","lock":"shop/cart","err":"etcdserver: no leader","a":"hunter2"},"resource":{"labels":{"pod_name":"cart-0"}}}]`,
		"two pages, in a chat": "$ logcli query\n```json\n" + `[{"line":"LOSS","timestamp":"LATE","labels":{"pod":"cart-0"}}]` + "\n" + `[{"line":"ERROR","timestamp":"EARLY","labels":{"pod":"cart-0"}}]` + "\n```\n",
		"Fluent Bit's lines":   `{"time":"LATE","log":"LOSS","kubernetes":{"pod_name":"cart-0"}}` + "\n" + `{"time":"EARLY","log":"ERROR","kubernetes":{"pod_name":"cart-0"},"a":"hunter2"}`,
	} {
		d, err := dump.Read(t.Context(), dump.Input{Paths: []string{"-"}, Stdin: strings.NewReader(fill.Replace(export))})
		if err != nil || len(d.Snapshot.Runs) != 1 {
			t.Errorf("%s: got %+v, %v", name, d, err)
			continue
		}
		r := d.Snapshot.Runs[0]
		if got := fmt.Sprint(r.Pod.Name, " ", r.Cause, " ", r.Until); got != "cart-0 etcd 2026-03-01 08:00:09 +0000 UTC" || strings.Contains(fmt.Sprint(r), "hunter2") {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestWhatIsSaidOfALog(t *testing.T) {
	t.Parallel()
	const loss = "failed to renew lease shop/cart: timed out\n"
	for log, want := range map[string]string{
		`[{"textPayload":"a"},{"textPayload":"hun`:                                     "damaged or cut short after byte",
		`{"message":"a",...}` + "\n" + loss:                                            "[]",
		`{"msg":"a search","query":"failed to renew lease shop/cart: timed out"}`:      "no lines of a leader election",
		"2026-03-01T08:00:00Z work\n":                                                  "The electors that are known are client-go",
		"I1231 08:00:00.000000 1 a.go:1] " + loss:                                      "without a year are taken to be from 2025, and those without a zone",
		`{"level":"info","msg":"a","pod_name":"b"}` + "\n2026-03-01T08:00:00Z " + loss: "[]",
		"2026-03-01 08:00:00 " + loss:                                                  "log times without a zone are taken as UTC",
		"2026-03-01T08:00:00Z " + loss + "kind: Pod":                                   "[]",
	} {
		d, err := dump.Read(t.Context(), dump.Input{Paths: []string{"-"}, Stdin: strings.NewReader(log), Today: noon()})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(d.Warnings)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q from %s", got, want, log)
		}
	}
}

func TestAnErrorEndsWithItsCell(t *testing.T) {
	t.Parallel()
	const loss, at = "failed to renew lease shop/cart: timed out", "2026-03-01T08:00:00Z"
	for log, want := range map[string]string{
		"ts,foo,token\n" + at + "," + loss + ", hunter2\n":                            loss,
		"foo, token\nE0301 08:00:00.000000 1 a.go:1] " + loss + ", hunter2\n":         loss,
		"a,a,a\n" + at + "," + loss + ", hunter2\n":                                   loss,
		at + "," + loss + ", hunter2\n":                                               loss,
		at + `;"` + loss + `, twice"; hunter2`:                                        loss + ", twice",
		"cart-0,10.0.0.1," + loss + ", hunter2\n":                                     loss,
		"| " + at + " | " + loss + " | hunter2 |\n":                                   loss,
		at + "\t" + loss + "\thunter2\n":                                              loss,
		strings.Repeat("Some words.\n", 9) + at + "," + loss + ", hunter2\n":          loss,
		`cart-0 | {"a":1,"msg":"b"}` + "\n" + `cart-0 | {"a":1,"msg":"` + loss + `"}`: loss,
		"The text of the log entry,token?\n" + loss + ", hunter2\n":                   loss,
		"Mar 1 2026 8:00 AM," + loss + ", hunter2\n":                                  loss,
		loss + ", hunter2," + at + "\n":                                               loss,
		at + " " + loss + ", twice\n":                                                 loss + ", twice",
		"Hi, my log:\n" + at + " " + loss + ", twice\n":                               loss + ", twice",
		"Hi, my log\n2026-03-01 08:00:00,123 ERROR " + loss + ", twice\n":             loss + ", twice",
		at + " work, and more\r" + at + " " + loss + ", twice\r" + at + " a\r":        loss + ", twice",
	} {
		if runs := read(t, log).Snapshot.Runs; len(runs) != 1 || runs[0].LossText != want {
			t.Errorf("got %+v, want %q from %q", runs, want, log)
		}
	}
}

package exporter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReleasedMetricsAreServed(t *testing.T) {
	paths, err := filepath.Glob("../../../../testdata/releases/*/metrics.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no release lists its metrics: %v", err)
	}
	served, _ := scrape(t, everything())
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for metric := range strings.Lines(string(text)) {
			if !slices.Contains(served, strings.TrimSpace(metric)) {
				t.Errorf("not served with this type and these labels: %s", metric)
			}
		}
	}
}

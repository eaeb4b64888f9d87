package electorlog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

func TestDeadlineDoesNotHideAnotherWriter(t *testing.T) {
	t.Parallel()
	line := func(second int, text string) string {
		return fmt.Sprintf("E0310 11:00:%02d.000000       1 leaderelection.go:1] %s\n", second, text)
	}
	get := func(second int, err string) string {
		return line(second, "error retrieving resource lock shop/cart: "+err)
	}
	conflict, timeout := line(0, "Failed to update lock optimistically: the object has been modified"), "context deadline exceeded"
	for _, test := range []struct {
		log  string
		want electorlog.Cause
	}{
		{conflict + get(10, timeout), electorlog.Conflict},
		{conflict + get(10, "rate: Wait(n=1) would exceed context deadline"), electorlog.Conflict},
		{conflict + get(5, timeout) + get(10, timeout), electorlog.Timeout},
		{get(0, timeout) + conflict + get(10, timeout), electorlog.Timeout},
	} {
		if runs := electorlog.Parse(test.log + line(10, "failed to renew lease shop/cart: "+timeout)); len(runs) != 1 || runs[0].Cause != test.want {
			t.Errorf("got %+v, want %s from:\n%s", runs, test.want, test.log)
		}
	}
}

func TestURLsLoseTheirSecrets(t *testing.T) {
	t.Parallel()
	runs := electorlog.Parse(`error retrieving resource lock shop/cart: Get "https://a:secret@host/apis/leases/cart?token=secret": failed calling webhook: Post "https://hook:443/secret?secret": EOF`)
	if want := `Get "https://host/apis/leases/cart": failed calling webhook: Post "https://hook:443": EOF`; len(runs) != 1 || !strings.HasSuffix(runs[0].CauseText, want) {
		t.Errorf("got %+v, want %s", runs, want)
	}
}

//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// compareOnLog times doctor beside grep, on a log that ends in a lost lock.
func compareOnLog(ctx context.Context, table io.Writer, plugin, dir string, size int) error {
	path := filepath.Join(dir, "manager.log")
	if err := writeLog(path, size); err != nil {
		return err
	}
	var cpu []time.Duration
	for _, r := range []struct {
		name    string
		command []string
		want    string
	}{
		{"kubectl leader doctor", []string{plugin, "doctor", "-f", path, "-o", "json"}, `"cause": "etcd"`},
		{"grep -c", []string{"grep", "-c", "leaderelection", path}, "3\n"},
	} {
		var best cost
		for range 3 {
			output, cost, err := measure(ctx, r.command)
			if err == nil && !bytes.Contains(output, []byte(r.want)) {
				err = fmt.Errorf("%q is not in %.500s", r.want, output)
			}
			if err != nil {
				return fmt.Errorf("%s on the log: %w", r.name, err)
			}
			if best.cpu == 0 || cost.cpu < best.cpu {
				best = cost
			}
		}
		fmt.Fprintf(table, "log, %d MiB\t%s\t%d MiB\t%.2f s\t%.2f s\n", size>>20, r.name, best.peakKiB>>10, best.cpu.Seconds(), best.elapsed.Seconds())
		cpu = append(cpu, best.cpu)
	}
	fmt.Fprintf(table, "\tratio\t\t%.1f\t\n", cpu[0].Seconds()/cpu[1].Seconds())
	return nil
}

func writeLog(path string, size int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w, at := bufio.NewWriter(f), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	line := func(format string, args ...any) {
		at = at.Add(5 * time.Millisecond)
		n, _ := fmt.Fprintf(w, "I%s       1 %s\n", at.Format("0102 15:04:05.000000"), fmt.Sprintf(format, args...)) // Flush reports a failure.
		size -= n
	}
	line("leaderelection.go:271] successfully acquired lease shop/cart")
	for i := 0; size > 0; i++ {
		line(`controller.go:118] "Reconciling" controller="deployment" namespace="team-%d" name="release-%d" reconcileID="%032x"`, i%200, i%977, i)
		line(`status.go:74] "Updated the status of the object, which has at least one ready replica" object="team-%d/release-%d" generation=%d`, i%200, i%977, i)
		line(`notify.go:52] "Could not send a notification" err="Post \"http://hooks.example.com/%d\": context deadline exceeded"`, i)
	}
	line("leaderelection.go:369] Failed to update lock: etcdserver: request timed out")
	line("leaderelection.go:285] failed to renew lease shop/cart: timed out waiting for the condition")
	return errors.Join(w.Flush(), f.Close())
}

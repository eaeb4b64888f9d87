//go:build linux

package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"sigs.k8s.io/yaml"
)

// The templates have placeholders as long as what replaces them.
var (
	//go:embed testdata/pod.yaml
	podTemplate []byte
	//go:embed testdata/lease.yaml
	leaseTemplate []byte
)

// replicas is the number of pods for each Lease.
const replicas = 10

// format is a List as kubectl prints it, in pieces.
type format struct {
	name                  string
	head, separator, tail string
	pod, lease            string
}

func newFormats() ([]format, error) {
	podJSON, podYAML, podErr := asItem(podTemplate)
	leaseJSON, leaseYAML, leaseErr := asItem(leaseTemplate)
	return []format{
		{
			name: "json", pod: podJSON, lease: leaseJSON, separator: ",\n",
			head: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n", tail: "\n    ],\n    \"kind\": \"List\"\n}\n",
		},
		{name: "yaml", pod: podYAML, lease: leaseYAML, head: "apiVersion: v1\nitems:\n", tail: "kind: List\n"},
	}, errors.Join(podErr, leaseErr)
}

func asItem(template []byte) (inJSON, inYAML string, err error) {
	const margin = "        "
	compact, err := yaml.YAMLToJSON(template)
	if err != nil {
		return "", "", err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, compact, margin, "    "); err != nil {
		return "", "", err
	}
	block, err := yaml.JSONToYAML([]byte("[" + string(compact) + "]"))
	return margin + indented.String(), string(block), err
}

func (f format) workloadSize() int { return len(f.lease) + replicas*len(f.pod) }

func (f format) write(path string, workloads int) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out) // Flush reports any failure.
	before := f.head
	for workload := range workloads {
		for replica := range replicas + 1 {
			item := f.pod
			if replica == replicas {
				item = f.lease
			}
			fmt.Fprint(w, before, strings.NewReplacer(
				"NSNO", fmt.Sprintf("%04d", workload/20),
				"APPNO", fmt.Sprintf("%05d", workload),
				"PODNO", fmt.Sprintf("x2k7%c", "bcdfghjklmn"[replica]),
				"NODE", fmt.Sprintf("%04d", (workload*replicas+replica)%1000),
			).Replace(item))
			before = f.separator
		}
	}
	fmt.Fprint(w, f.tail)
	return errors.Join(w.Flush(), out.Close())
}

package electorlog

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

// Nearly all lines of a log are of no interest, and a search for each phrase in
// turn takes several times as long as grep. So this looks at 8 bytes in every 6,
// which cannot miss a phrase of 13 or more.
const sampleSize, sampleStride = 8, 6

// phrases is a constant table. Each of the elector's messages has one.
var phrases = [...]string{
	"acquire leader", "acquired lease", "retrieving resource", "retrieving lease", "initially creating",
	"to update lock", "to update lease", "to renew lease", "election lost", "topped leading",
}

// samples is a constant table of the hashes that a sample of a phrase can have.
var samples = func() (table [1 << 16]bool) {
	for _, phrase := range phrases {
		for i := range sampleStride {
			table[hash([]byte(phrase[i:i+sampleSize]))] = true
		}
	}
	return table
}()

func hash(sample []byte) uint16 {
	return uint16(binary.LittleEndian.Uint64(sample) * 0x9E3779B97F4A7C15 >> 48)
}

// linesWithPhrases yields the lines of text that may be an elector's.
func linesWithPhrases(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := 0; i+sampleSize <= len(text); i += sampleStride {
			if !samples[hash(text[i:i+sampleSize])] {
				continue
			}
			start := bytes.LastIndexByte(text[:i], '\n') + 1
			line, _, _ := bytes.Cut(text[start:], []byte("\n"))
			if slices.ContainsFunc(phrases[:], func(phrase string) bool { return bytes.Contains(line, []byte(phrase)) }) && !yield(line) {
				return
			}
			i = start + len(line)
		}
	}
}

package dump_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

const bothHeld = "cart Held cart-0; tax Held tax-0"

func twoLeases() map[string]string {
	return map[string]string{"bundle/cart.yaml": lease("cart", "cart-0", 0), "bundle/tax.yaml": lease("tax", "tax-0", 0)}
}

// tarOf packs files in the order of their paths, after any entries without content.
func tarOf(t *testing.T, files map[string]string, others ...tar.Header) string {
	t.Helper()
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	var err error
	for _, header := range others {
		err = errors.Join(err, w.WriteHeader(&header))
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, w.WriteHeader(&tar.Header{Name: path, Size: int64(len(files[path]))}))
		_, _ = io.WriteString(w, files[path]) // Close reports a failure.
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func zipOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		entry, err := w.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(entry, files[path]) // Close reports a failure.
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func stored(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func readNamed(t *testing.T, content string) (*dump.Dump, error) {
	t.Helper()
	return dump.Read(t.Context(), dump.Input{Paths: []string{filepath.Join(folderOf(t, map[string]string{"file": content}), "file")}})
}

func TestArchivesReadLikeTheirFolder(t *testing.T) {
	t.Parallel()
	files := twoLeases()
	cart, tax := files["bundle/cart.yaml"], files["bundle/tax.yaml"]
	for name, archive := range map[string]string{
		"tar":             tarOf(t, files),
		"tar.gz":          gzipped(tarOf(t, files)),
		"gzipped twice":   gzipped(gzipped(tarOf(t, files))),
		"tar.xz":          stored(t, "bundle.tar.xz"),
		"tar.bz2":         stored(t, "bundle.tar.bz2"),
		"zip":             zipOf(t, files),
		"zip.gz":          gzipped(zipOf(t, files)),
		"a zip in a zip":  zipOf(t, map[string]string{"cart.yaml.gz": gzipped(cart), "nodes/a.zip": zipOf(t, map[string]string{"tax.yaml": tax})}),
		"three levels":    tarOf(t, map[string]string{"a.zip": zipOf(t, map[string]string{"b.tar.xz": stored(t, "bundle.tar.xz")})}),
		"odd names":       tarOf(t, map[string]string{"../../cart.yaml": cart, "/tmp/\x1b[2J\xff/./tax.YAML": tax}),
		"from Windows":    zipOf(t, map[string]string{`a\cart.yaml`: cart, `a\tax.yaml`: tax, `a\.git\x.yaml`: lease("x", "x", 0)}),
		"from macOS":      zipOf(t, map[string]string{"./cart.yaml": cart, "tax.yaml": tax, "__MACOSX/._tax.yaml": "apiVersion: \x00["}),
		"of git's making": tarOf(t, files, tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			named, err := readNamed(t, archive)
			if err != nil {
				t.Fatal(err)
			}
			found := mustRead(t, dump.Input{Paths: []string{folderOf(t, map[string]string{"a.tgz": archive})}})
			for _, d := range []*dump.Dump{named, found, read(t, archive)} {
				wantVerdicts(t, d, bothHeld)
				wantWarning(t, d, "")
				if d.Used != 2 || len(d.Unused) > 0 {
					t.Errorf("used %d files, and not %q", d.Used, d.Unused)
				}
			}
		})
	}
}

func TestWhatIsPassedOverIsListed(t *testing.T) {
	t.Parallel()
	files := twoLeases()
	outside := filepath.Join(folderOf(t, map[string]string{"x.yaml": lease("outside", "x", 0)}), "x.yaml")
	files["picture.png"], files["notes.txt"], files["secret.yaml"] = "x", "hello", "apiVersion: v1\nkind: Secret\n"
	d := read(t, tarOf(t, files,
		tar.Header{Name: "soft.yaml", Typeflag: tar.TypeSymlink, Linkname: outside},
		tar.Header{Name: "hard.yaml", Typeflag: tar.TypeLink, Linkname: outside},
		tar.Header{Name: "pipe.yaml", Typeflag: tar.TypeFifo},
	))
	wantVerdicts(t, d, bothHeld)
	got := strings.ReplaceAll(fmt.Sprint(d.Used, d.Unused), "standard input/", "")
	want := "2 [{soft.yaml a link, or not a plain file} {hard.yaml a link, or not a plain file} {pipe.yaml a link, or not a plain file} " +
		"{notes.txt no objects, and no lines of an election} {picture.png by its name, not about elections} {secret.yaml objects of other kinds}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALinkInAFolderIsFollowedOnlyOutOfIt(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"a/cart.yaml": lease("cart", "cart-0", 0)})
	outside := folderOf(t, map[string]string{"tax.yaml": lease("tax", "tax-0", 0)})
	for link, target := range map[string]string{"again.yaml": "a/cart.yaml", "tax.yaml": filepath.Join(outside, "tax.yaml"), "loop": ".", "broken.yaml": "none"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	d := mustRead(t, dump.Input{Paths: []string{dir}, Recursive: true})
	wantVerdicts(t, d, bothHeld)
	if d.Used != 2 || len(d.Unused) != 3 {
		t.Errorf("used %d files, and not %q", d.Used, d.Unused)
	}
}

// Wherever an archive is cut, it is refused, or what is lost is a warning.
func TestAnArchiveThatIsCutShortSaysSo(t *testing.T) {
	t.Parallel()
	plain := tarOf(t, twoLeases())
	for name, archive := range map[string]string{"tar.gz": gzipped(plain), "tar.xz": stored(t, "bundle.tar.xz"), "zip": zipOf(t, twoLeases()), "tar": plain[:1600]} {
		for size := 8; size < len(archive); size += 7 {
			if name == "tar" && size > 700 && size <= 1024 {
				continue // A plain tar that ends between two entries looks whole.
			}
			if d, err := tryReading(t, strings.NewReader(archive[:size])); err == nil && len(d.Warnings) == 0 {
				t.Errorf("%s, cut at %d of %d: no word of it", name, size, len(archive))
			}
		}
	}
	d := read(t, plain[:1600])
	wantVerdicts(t, d, "cart Unknown cart-0")
	wantWarning(t, d, "cut short.*the rest of this archive is left out")
}

func TestADamagedEntryHidesNoOther(t *testing.T) {
	t.Parallel()
	files := twoLeases()
	files["a.zip"], files["a.json.gz"] = "PK\x03\x04 and no more", gzipped(asJSON(lease("x", "x", 0)))[:40]
	files["a.tar"] = tarOf(t, map[string]string{"b.tar": tarOf(t, map[string]string{"c.tar": tarOf(t, nil, tar.Header{Name: "x"})})})
	d := read(t, zipOf(t, files))
	wantVerdicts(t, d, bothHeld)
	for _, warning := range []string{"a.zip: the zip is cut short", "a.json.gz: .*cut short", "c.tar: it is packed deeper than the limit of 3"} {
		wantWarning(t, d, warning)
	}
}

func TestArchiveLimits(t *testing.T) {
	t.Parallel()
	zeros := func(mebibytes int) string { return strings.Repeat(gzipped(strings.Repeat("\x00", 1<<20)), mebibytes) }
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "unread.bin", Size: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	small := map[string]string{}
	for i := range 60 {
		small[fmt.Sprintf("%d.txt.gz", i)] = gzipped(strings.Repeat(strings.Repeat(" ", 1<<16-1)+"\n", 16))
	}
	for name, test := range map[string]struct{ archive, want string }{
		"an entry that is not read": {gzipped(header.String()) + zeros(1024), "limit of 500 times"},
		"many small ones":           {gzipped(tarOf(t, small)), "limit of 500 times"},
		"in a zip":                  {zipOf(t, map[string]string{"a.tgz": gzipped(header.String()) + zeros(1024)}), "limit of 500 times"},
		"layers":                    {gzipped(gzipped(gzipped(gzipped("x")))), "limit of 3 levels"},
		"nothing of use":            {tarOf(t, map[string]string{"a.png": "x"}), "has no .yaml or .json file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := readNamed(t, test.archive); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("error is %v, want %q", err, test.want)
			}
		})
	}

	t.Run("entries", func(t *testing.T) {
		t.Parallel()
		folder := tarOf(t, nil, tar.Header{Name: "a/", Typeflag: tar.TypeDir})[:512]
		if _, err := tryReading(t, endless(folder)); err == nil || !strings.Contains(err.Error(), "limit of 500000 entries") {
			t.Errorf("error is %v, want the limit", err)
		}
	})
}

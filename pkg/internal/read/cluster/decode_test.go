package cluster

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestAListIsReadWholeOrNotAtAll(t *testing.T) {
	list := &corev1.PodList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: []corev1.Pod{
		{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}},
	}}
	for _, media := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), media)
		body, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion), list)
		if err != nil {
			t.Fatal(err)
		}
		for length := range len(body) + 1 {
			var names []string
			meta, err := decodeList(Query{Resource: snapshot.Pods}, bytes.NewReader(body[:length]), func(obj snapshot.Object) { names = append(names, obj.GetName()) })
			if whole := slices.Equal(names, []string{"a", "b"}) && meta.Continue == "more"; err == nil && !whole || err != nil && length == len(body) {
				t.Errorf("%s, %d of %d bytes: %v, %v", media, length, len(body), names, err)
			}
		}
	}
}

func TestALoginPageIsNotAnEmptyList(t *testing.T) {
	for _, body := range []string{"<html>Sign in</html>", `{"error":"sign in"}`, ""} {
		if _, err := decodeList(Query{Resource: snapshot.Pods}, strings.NewReader(body), func(snapshot.Object) {}); err == nil {
			t.Errorf("%q was taken for a list", body)
		}
	}
}

package reloader

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// bySource indexes the Deployments that have opted in by what they read.
const bySource = "source"

func indexKey(namespace string, s source) string { return namespace + "/" + string(s) }

func indexBySource(obj any) ([]string, error) {
	var keys []string
	if d, ok := obj.(*appsv1.Deployment); ok && optedIn(d) {
		for _, s := range sourcesOf(&d.Spec.Template.Spec) {
			keys = append(keys, indexKey(d.Namespace, s))
		}
	}
	return keys, nil
}

// summary is all that is cached of a ConfigMap or Secret.
type summary struct {
	metav1.ObjectMeta
	source source
	digest digest
}

// summarize keeps secrets, and the bulk of the cluster's data, out of memory.
func summarize(obj any) (any, error) {
	meta := func(m metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, ResourceVersion: m.ResourceVersion}
	}
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		return &summary{meta(o.ObjectMeta), source(configMapPrefix + o.Name), configMapDigest(o)}, nil
	case *corev1.Secret:
		return &summary{meta(o.ObjectMeta), source(secretPrefix + o.Name), secretDigest(o)}, nil
	}
	return obj, nil
}

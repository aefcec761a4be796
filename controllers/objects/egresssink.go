package objects

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// The chart's NetworkPolicy names the first port.
const sinkPort, sinkAPIPort = 8081, 8082

const retentionFlag = "--retention="

// EgressSink builds the objects of an EgressSink, under the names that DeltaFi gives them.
type EgressSink struct {
	Owner
	spec v1alpha1.EgressSinkSpec
}

// ForEgressSink takes a resource whose defaults are filled in.
func ForEgressSink(sink *v1alpha1.EgressSink) EgressSink {
	return EgressSink{
		Owner{kind: v1alpha1.KindEgressSink, component: "egress-sink", resource: sink, Name: "deltafi-" + sink.Name, Storage: sink.Spec.Storage},
		sink.Spec,
	}
}

func (s EgressSink) serviceName() string { return s.Name + "-service" }

// URL is the address of DeltaFi's endpoints.
func (s EgressSink) URL() string {
	return fmt.Sprintf("http://%s.%s.svc", s.serviceName(), s.resource.GetNamespace())
}

// APIURL is the address of the private API.
func (s EgressSink) APIURL() string { return fmt.Sprintf("%s:%d", s.URL(), sinkAPIPort) }

// Service offers DeltaFi's endpoints and the private API.
func (s EgressSink) Service() *corev1.Service {
	return s.service(s.serviceName(), servicePort("http", 80, sinkPort), servicePort("api", sinkAPIPort, sinkAPIPort))
}

// TokenSecret is for the private API. It has no token yet.
func (s EgressSink) TokenSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: s.owned(s.Name + "-token")}
}

// Deployment restarts its pod for a new token, which the pod reads only once.
func (s EgressSink) Deployment(runtime Runtime, token string) *appsv1.Deployment {
	dir := "/data/deltafi/" + s.resource.GetName()
	d := s.deployment(runtime, s.spec.Pod, withProbes(corev1.Container{
		Args: []string{
			"sink", fmt.Sprintf("--listen=:%d", sinkPort), fmt.Sprintf("--api-listen=:%d", sinkAPIPort),
			fmt.Sprintf("--drop-metadata=%t", s.spec.DropMetadata), "--log-format=json",
		},
		Env: []corev1.EnvVar{
			// As a variable, it also serves "kubectl exec ... deltagate sink ls".
			{Name: "DELTAGATE_DIR", Value: dir},
			SecretVariable{Name: "DELTAGATE_API_TOKEN", From: v1alpha1.SecretKeyReference{Name: s.TokenSecret().Name, Key: TokenKey}}.env(),
		},
		Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: sinkPort}, {Name: "api", ContainerPort: sinkAPIPort}},
	}, corev1.URISchemeHTTP, sinkPort, "/probe", "/probe"))
	if age := s.spec.Retention; age != "" {
		container := &d.Spec.Template.Spec.Containers[0]
		container.Args = append(container.Args, retentionFlag+string(age))
	}
	s.mountClaim(d, dir)
	d.Spec.Template.Annotations["deltagate.io/token-hash"] = bundle.HashSecret(token)[:16]
	return d
}

// RemovesAtAnotherAge reports whether a Deployment has a retention that is not the spec's.
func (s EgressSink) RemovesAtAnotherAge(d *appsv1.Deployment) bool {
	return slices.ContainsFunc(d.Spec.Template.Spec.Containers[0].Args, func(arg string) bool {
		age, found := strings.CutPrefix(arg, retentionFlag)
		return found && age != string(s.spec.Retention) && !strings.EqualFold(age, string(v1alpha1.Forever))
	})
}

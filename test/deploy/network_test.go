package deploy

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/controllers/objects"
)

// The chart's objects must fit those that the operator will make.
func planeOf(t *testing.T, r release) objects.DataPlane {
	return objects.ForDataPlane(get[v1alpha1.DataPlane](t, r, "DataPlane/default"))
}

func selects(t *testing.T, selector metav1.LabelSelector, have map[string]string) bool {
	t.Helper()
	s, err := metav1.LabelSelectorAsSelector(&selector)
	must(t, err)
	return s.Matches(labels.Set(have))
}

func TestIngress(t *testing.T) {
	const size = "nginx.ingress.kubernetes.io/proxy-body-size"
	for _, c := range []struct{ values, size string }{
		{"ingress: {host: a.example, className: c, tls: {secretName: s}}", "0"},
		{"{ingress: {host: a.example, className: c, tls: {secretName: s}, annotations: {" + size + ": 1g}}, dataPlane: {tls: {secretName: s}}}", "1g"},
	} {
		r := render(t, c.values)
		ingress, service := get[networkingv1.Ingress](t, r, "Ingress/deltagate"), planeOf(t, r).Service()
		equal(t, ingress.Annotations[size], c.size)
		equal(t, *ingress.Spec.IngressClassName, "c")
		equal(t, ingress.Spec.TLS, []networkingv1.IngressTLS{{Hosts: []string{"a.example"}, SecretName: "s"}})
		equal(t, *ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service,
			networkingv1.IngressServiceBackend{Name: service.Name, Port: networkingv1.ServiceBackendPort{Number: service.Spec.Ports[0].Port}})
		equal(t, planeOf(t, r).URL(), "https://a.example/api/v2/deltafile/ingress")
	}
}

func TestHTTPRouteHasNoTimeLimit(t *testing.T) {
	r := render(t, "ingress: {host: a.example, httpRoute: {enabled: true, parentRefs: [{name: gateway, namespace: edge}]}}")
	type reference struct {
		Name, Namespace string
		Port            int32
	}
	route := get[struct {
		metav1.PartialObjectMetadata `json:",inline"`
		Spec                         struct {
			Hostnames  []string
			ParentRefs []reference
			Rules      []struct {
				BackendRefs []reference
				Timeouts    struct{ Request string }
			}
		}
	}](t, r, "HTTPRoute/deltagate").Spec
	service := planeOf(t, r).Service()
	equal(t, route.Hostnames, []string{"a.example"})
	equal(t, route.ParentRefs, []reference{{Name: "gateway", Namespace: "edge"}})
	equal(t, route.Rules[0].Timeouts.Request, "0s")
	equal(t, route.Rules[0].BackendRefs, []reference{{Name: service.Name, Port: service.Spec.Ports[0].Port}})
	r.wantNo(t, "Ingress/deltagate")
}

func TestNetworkPolicyAdmitsTheNamespaceAndAllowFrom(t *testing.T) {
	const id = "NetworkPolicy/deltagate-egress-sinks"
	sink := objects.ForEgressSink(&v1alpha1.EgressSink{ObjectMeta: metav1.ObjectMeta{Name: "made-later"}})
	ownNamespace := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}}

	r := render(t, "deltafi: {egress_sink: {enabled: false}}")
	policy := get[networkingv1.NetworkPolicy](t, r, id).Spec
	equal(t, selects(t, policy.PodSelector, sink.Deployment(objects.Runtime{}, "").Spec.Template.Labels), true)
	equal(t, selects(t, policy.PodSelector, planeOf(t, r).Deployment(objects.Runtime{}, "", nil).Spec.Template.Labels), false)
	equal(t, policy.Ingress, []networkingv1.NetworkPolicyIngressRule{ownNamespace})

	r = render(t, "deltafi: {egress_sink: {networkPolicy: {allowFrom: [{ipBlock: {cidr: 10.0.0.0/8}}]}}}")
	equal(t, get[networkingv1.NetworkPolicy](t, r, id).Spec.Ingress, []networkingv1.NetworkPolicyIngressRule{ownNamespace, {
		From:  []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "10.0.0.0/8"}}},
		Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: &sink.Service().Spec.Ports[0].TargetPort}},
	}})
	render(t, "deltafi: {egress_sink: {networkPolicy: {enabled: false}}}").wantNo(t, id)
}

func TestServiceMonitorFindsBothMetricsPorts(t *testing.T) {
	r := render(t, "serviceMonitor: {enabled: true, labels: {release: prometheus}}")
	monitor := get[struct {
		metav1.PartialObjectMetadata `json:",inline"`
		Spec                         struct {
			Selector  metav1.LabelSelector
			Endpoints []struct{ Port, Interval string }
		}
	}](t, r, "ServiceMonitor/deltagate")
	equal(t, monitor.Labels["release"], "prometheus")
	own := get[corev1.Service](t, r, "Service/deltagate-operator")
	equal(t, selects(t, metav1.LabelSelector{MatchLabels: own.Spec.Selector}, get[appsv1.Deployment](t, r, operator).Spec.Template.Labels), true)
	for _, service := range []*corev1.Service{own, planeOf(t, r).Service()} {
		equal(t, selects(t, monitor.Spec.Selector, service.Labels), true)
		equal(t, slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == monitor.Spec.Endpoints[0].Port }), true)
	}
}

package controllers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/controllers"
	"github.com/deltagate/deltagate/controllers/objects"
	"github.com/deltagate/deltagate/test/programs"
)

// cluster is an API server with no kubelet and no controller but ours. The first test that needs it starts it.
var cluster struct {
	once sync.Once
	env  *envtest.Environment
	// admin may do anything, and operator only what config/rbac grants.
	admin      client.Client
	operator   *rest.Config
	err        error
	namespaces atomic.Int32
}

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	m.Run()
	if cluster.env != nil {
		_ = cluster.env.Stop() // the results stand either way
	}
}

func startCluster(apiServer, etcd string) error {
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: patience}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
	env.ControlPlane.GetAPIServer().Path = apiServer
	// OpenShift has this plugin on.
	env.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	config, err := env.Start()
	if err != nil {
		return err
	}
	cluster.env = env
	user, err := env.AddUser(envtest.User{Name: objects.Manager}, config)
	if err != nil {
		return err
	}
	cluster.operator = user.Config()
	if _, err := controllers.InstallCRDs(context.Background(), config); err != nil {
		return err
	}
	cluster.admin, err = client.New(config, client.Options{})
	return errors.Join(err, v1alpha1.AddToScheme(scheme.Scheme))
}

// site is a namespace with an operator of its own.
type site struct {
	t         *testing.T
	namespace string
	stop      func()
	// writes counts the operator's requests to change anything but its lease and events.
	writes atomic.Int64
	// loaded is what the data plane's pod reports. With nil it cannot be reached.
	loaded atomic.Pointer[string]
	// report is its status. With nil it gives none.
	report atomic.Pointer[func() api.Status]
	// reports counts the requests for that, and token is the last one's.
	reports  atomic.Int64
	token    atomic.Pointer[string]
	interval time.Duration
}

// newNamespace has no operator yet.
func newNamespace(t *testing.T) *site {
	t.Helper()
	apiServer, etcd := programs.Need(t, "kube-apiserver"), programs.Need(t, "etcd")
	cluster.once.Do(func() { cluster.err = startCluster(apiServer, etcd) })
	s := &site{t: t, namespace: fmt.Sprint("site-", cluster.namespaces.Add(1))}
	s.must(cluster.err)
	s.must(cluster.admin.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: s.namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}))
	return s
}

func newSite(t *testing.T) *site { return newPolledSite(t, time.Hour) }

func newPolledSite(t *testing.T, interval time.Duration) *site {
	t.Helper()
	s := newNamespace(t)
	s.interval = interval
	roles, err := os.ReadFile("../config/rbac/role.yaml")
	s.must(err)
	s.apply(string(roles))
	for _, kind := range []string{"Role", "ClusterRole"} {
		s.apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %sBinding, metadata: {name: operator},
			roleRef: {kind: %[1]s, name: %s}, subjects: [{kind: User, name: %[2]s}]}`, kind, objects.Manager))
	}
	s.apply(storageNode)
	s.stop = s.startOperator("deltagate:1")
	return s
}

const storageNode = `{apiVersion: v1, kind: Node, metadata: {name: node, labels: {node-role.deltafi.org/storage: "true"}}}`

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (s *site) startOperator(image string) (stop func()) {
	config := rest.CopyConfig(cluster.operator)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") && !strings.Contains(r.URL.Path, "/events") {
				s.writes.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- controllers.Run(ctx, config, controllers.Options{
			Namespace: s.namespace, Runtime: objects.Runtime{Image: image, PullSecrets: []string{"registry"}},
			ReportInterval: s.interval, MetricsAddress: "0", LeaderElection: true, Pods: roundTripper(s.answerAsPod), Log: slog.New(slog.DiscardHandler),
		})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			s.t.Errorf("the operator failed: %v", err)
		}
	})
	s.t.Cleanup(stop)
	return stop
}

func (s *site) answerAsPod(r *http.Request) (*http.Response, error) {
	if r.URL.String() == "http://"+podIP+":9090/api/v2/status" {
		s.reports.Add(1)
		s.token.Store(new(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
		if report := s.report.Load(); report != nil {
			text, err := json.Marshal((*report)())
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(text))}, err
		}
	}
	digest := s.loaded.Load()
	if digest == nil || r.URL.String() != "http://"+podIP+":9090/bundle" {
		return nil, errors.New("no route to host")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(*digest + "\n"))}, nil
}

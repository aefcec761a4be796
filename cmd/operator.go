package cmd

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/deltagate/deltagate/controllers"
)

// clusterFlags are shared by the commands that talk to an API server.
type clusterFlags struct {
	kubeconfig, namespace string
	log                   logFlags
}

// connect also sends the logs of the Kubernetes libraries to the logger that it returns.
func (f *clusterFlags) connect(stderr io.Writer) (*rest.Config, *slog.Logger, error) {
	log, err := f.log.logger(stderr)
	if err != nil {
		return nil, nil, err
	}
	klog.SetSlogLogger(log)
	ctrllog.SetLogger(logr.FromSlogHandler(log.Handler()))

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if err == nil && f.namespace == "" {
		f.namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("find the cluster (outside a pod, give --kubeconfig): %w", err)
	}
	config.QPS = -1 // the API server's priority and fairness sets the pace
	return config, log, nil
}

func newOperator() *cobra.Command {
	var (
		cluster clusterFlags
		// Pods are reached directly, whatever proxy the environment names.
		options = controllers.Options{Pods: &http.Transport{IdleConnTimeout: time.Minute}}
		fsGroup int64
	)
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run the Kubernetes operator for one namespace",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Runtime.Image == "" {
				return usagef("--image is required: the deltagate image that the pods run")
			}
			if !slices.Contains([]corev1.PullPolicy{corev1.PullIfNotPresent, corev1.PullAlways, corev1.PullNever}, options.Runtime.PullPolicy) {
				return usagef("--image-pull-policy %q: use IfNotPresent, Always or Never", options.Runtime.PullPolicy)
			}
			if fsGroup >= 0 {
				options.Runtime.FSGroup = &fsGroup
			}
			config, log, err := cluster.connect(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			options.Namespace, options.Log = cluster.namespace, log
			return controllers.Run(cmd.Context(), config, options)
		},
	}
	cmd.PersistentFlags().StringVar(&cluster.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: as kubectl finds it, or the pod's account)")
	cluster.log.register(cmd.PersistentFlags())
	flags := cmd.Flags()
	flags.StringVar(&cluster.namespace, "namespace", "", "the `namespace` to look after (default: the pod's, or the kubeconfig's)")
	flags.StringVar(&options.Runtime.Image, "image", "", "`image` of the data plane and the sinks")
	flags.StringVar((*string)(&options.Runtime.PullPolicy), "image-pull-policy", string(corev1.PullIfNotPresent), "pull `policy` of that image")
	flags.StringSliceVar(&options.Runtime.PullSecrets, "image-pull-secrets", nil, "`names` of the Secrets to pull it with")
	flags.Int64Var(&fsGroup, "fs-group", 65532, "`group` that owns the volumes, or -1 where the platform assigns one")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", "0", "`address` of /metrics, or 0 for none")
	flags.StringVar(&options.ProbeAddress, "health-probe-bind-address", "0", "`address` of /healthz and /readyz, or 0 for none")
	flags.BoolVar(&options.LeaderElection, "leader-elect", true, "work only while holding the namespace's lease")
	cmd.AddCommand(newInstallCRDs(&cluster))
	return cmd
}

func newInstallCRDs(cluster *clusterFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "install-crds",
		Short: "Install or upgrade the CustomResourceDefinitions",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, _, err := cluster.connect(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			names, err := controllers.InstallCRDs(cmd.Context(), config)
			for _, name := range names {
				fmt.Fprintln(cmd.OutOrStdout(), name, "is up to date")
			}
			return err
		},
	}
}

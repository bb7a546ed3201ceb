package workspace_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis/facts"
)

func TestSymfonyServices(t *testing.T) {
	root := tree(t, "config/services.yaml", `
services:
  _defaults: {autowire: true}
  App\:
    resource: '../src/*'
    exclude: '../src/{Entity,Kernel.php}'
  App\Report: {shared: false}
  App\Clock: ~
  mailer: '@App\Mailer'
  app.audit:
    class: App\Audit
    arguments: [!tagged_iterator app.sink]
    tags: [messenger.message_handler, {name: kernel.reset, method: '?flush'}]
`)
	want := []facts.Service{
		{Class: `app\`, Folder: root + "/src", Except: []string{root + "/src/Entity", root + "/src/Kernel.php"}},
		{Class: `app\report`, Unshared: true},
		{Class: `app\clock`},
		{Class: `app\audit`, Handles: []string{"__invoke"}, Reset: "flush"},
	}
	if diff := cmp.Diff(want, open(t, root).Facts().Services); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenServicesStopNothing(t *testing.T) {
	project := open(t, tree(t, "config/services.yaml", "services: [\n"))
	if project.ServicesErr == nil || !strings.Contains(project.ServicesErr.Error(), "services.yaml: not valid YAML") {
		t.Errorf("got %v", project.ServicesErr)
	}
}

package workspace_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis/facts"
)

func TestSymfonyServices(t *testing.T) {
	root := tree(t, "config/services.yaml", `
imports: [{resource: more/}]
services:
  _defaults: {autowire: true}
  _instanceof:
    App\Memo: {tags: [{kernel.reset: {method: forget}}]}
  App\:
    resource: '../src/*'
    exclude: '%kernel.project_dir%/src/{Entity,Kernel.php}'
  App\Report: {shared: false, autoconfigure: false, decorates: report}
  mailer: '@App\Mailer'
  app.audit:
    class: App\Audit
    arguments: [!tagged_iterator app.sink]
    tags: [messenger.message_handler, {name: kernel.reset, method: '?flush'}]
when@prod:
  services: {App\Clock: ~}
when@test:
  services: {App\Fake: ~}
`, "config/more/first.yaml", "{imports: [../services.yaml], services: {App\\First: ~}}")
	want := []facts.Service{
		{ID: `app\first`, Class: `app\first`},
		{Class: `app\memo`, IsForInstances: true, Tags: []facts.Tag{{Name: "kernel.reset", Method: "forget"}}},
		{ID: `app\`, Dir: root + "/config", Resource: "../src/*", Except: []string{"../src/{Entity,Kernel.php}"}},
		{ID: `app\report`, Class: `app\report`, Unshared: true, IsManual: true, Decorates: "report"},
		{ID: "mailer", Alias: `app\mailer`},
		{ID: "app.audit", Class: `app\audit`, Tags: []facts.Tag{{Name: "messenger.message_handler"}, {Name: "kernel.reset", Method: "?flush"}}},
		{ID: `app\clock`, Class: `app\clock`},
	}
	project := open(t, root)
	if diff := cmp.Diff(want, project.Facts().Services); diff != "" {
		t.Error(diff)
	}
	if !project.IsSetting(root+"/config/more/first.yaml") || project.IsSetting(root+"/config/routes.yaml") {
		t.Error("only a file that is read is a setting")
	}
}

func TestABundleRegistersItsOwnServices(t *testing.T) {
	root := tree(t, "src/Resources/config/services.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><!-- caf`+"\xe9"+` -->
		<container><services><service id="Acme\Log"><tag name="kernel.reset" method="clear"/></service></services></container>`,
		"src/Resources/config/routes.xml", `<routes><route id="home"/></routes>`,
		"src/Shop/Resources/config/shop.yml", `services: {shop.cart: {class: Acme\Cart}}`,
		"config/broken.xml", "<container><services>")
	want := []facts.Service{
		{ID: `acme\log`, Class: `acme\log`, Tags: []facts.Tag{{Name: "kernel.reset", Method: "clear"}}},
		{ID: "shop.cart", Class: `acme\cart`},
	}
	project := open(t, root)
	if diff := cmp.Diff(want, project.Facts().Services); diff != "" {
		t.Error(diff)
	}
	if err := project.ServicesErr; err == nil || !strings.Contains(err.Error(), "broken.xml") || !strings.Contains(err.Error(), "not valid XML") {
		t.Errorf("the error is %v", err)
	}
	if !project.IsSetting(root + "/Resources/config/new.xml") {
		t.Error("a new file of a bundle is no setting")
	}
}

func TestTheCompiledContainerCountsWhileItIsCurrent(t *testing.T) {
	const dump = "var/cache/dev/App_KernelDevDebugContainer.xml"
	root := tree(t, "config/services.yaml", "services: {}", dump, `<container xmlns="http://symfony.com/schema/dic/services"><services>
		<service id="App\Memo" class="App\Memo"><tag name="kernel.reset" method="forget"/></service>
		<service id="App\Cache" alias="App\Memo"/>
		<service id=".abstract" class="App\Base" abstract="true"/>
	</services></container>`)
	servicesWhenDumped := func(when time.Duration) []facts.Service {
		if err := os.Chtimes(root+"/"+dump, time.Time{}, time.Now().Add(when)); err != nil {
			t.Fatal(err)
		}
		return open(t, root).Facts().Services
	}
	want := []facts.Service{
		{ID: `app\memo`, Class: `app\memo`, IsManual: true, Tags: []facts.Tag{{Name: "kernel.reset", Method: "forget"}}},
		{ID: `app\cache`, Alias: `app\memo`, IsManual: true},
	}
	if diff := cmp.Diff(want, servicesWhenDumped(time.Hour)); diff != "" {
		t.Error(diff)
	}
	if stale := servicesWhenDumped(-time.Hour); stale != nil {
		t.Errorf("a stale dump gives %v", stale)
	}
}

func TestBrokenServicesStopNothing(t *testing.T) {
	project := open(t, tree(t, "config/services.yaml", "services: [\n"))
	if project.ServicesErr == nil || !strings.Contains(project.ServicesErr.Error(), "services.yaml: not valid YAML") {
		t.Errorf("got %v", project.ServicesErr)
	}
}

func TestABrokenFileCostsOnlyItsOwnServices(t *testing.T) {
	project := open(t, tree(t, "config/packages/a.yaml", "services: [\n", "config/packages/security.yaml", "paths: [{ path: ^/api(/.+)*?, roles: [\n",
		"config/services.yaml", "services:\n  App\\Audit: ~\n"))
	if services := project.Facts().Services; len(services) != 1 || !strings.Contains(project.ServicesErr.Error(), "a.yaml: not valid") {
		t.Errorf("got %v, and %v", services, project.ServicesErr)
	}
}

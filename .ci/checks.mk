# Targets of .ci/run, which need root, micromamba and the system packages that it installs.
CONDA := .cache/conda
RELEASE := .cache/release
MAMBA := micromamba create --yes --quiet --root-prefix $(CONDA)/root --override-channels --channel conda-forge
CORES := 2.16 2.19 newest
NODE_PYTHONS := 3.7 3.9 newest
TARBALL := $(RELEASE)/npufleet-ascend-*.tar.gz

.PHONY: system-tools artifact molecule-ssh sanity docs-lint importer
.PRECIOUS: $(CONDA)/python%/created

system-tools: $(CORES:%=.cache/core-%/created) $(NODE_PYTHONS:%=.cache/bin/python%) .cache/bin/kubectl .cache/bin/promtool $(CONDA)/podman/bin/podman ## Install what SYSTEM=1 needs into .cache/

pytest: $(if $(SYSTEM),system-tools)

$(CONDA)/python%/created:
	$(MAMBA) --prefix ./$(@D) $(if $(filter newest,$*),python,python=$*)
	@touch $@

.cache/bin/python%: | $(CONDA)/python%/created
	@mkdir -p $(@D)
	ln -sf ../conda/python$*/bin/python $@

.cache/bin/kubectl:
	$(MAMBA) --prefix ./$(CONDA)/kubernetes kubernetes-server kubernetes-client etcd
	@mkdir -p $(@D)
	cd $(@D) && ln -sf ../conda/kubernetes/bin/etcd* ../conda/kubernetes/bin/kube* .

# Not on PATH: the tests run Debian's Podman too.
$(CONDA)/podman/bin/podman:
	$(MAMBA) --prefix ./$(CONDA)/podman podman

# Unpacked and not installed, since the packages would start servers.
.cache/bin/promtool:
	rm -rf .cache/prometheus && mkdir -p .cache/prometheus $(@D)
	cd .cache/prometheus && apt-get update -qq && apt-get download -qq prometheus prometheus-node-exporter
	cd .cache/prometheus && for package in *.deb; do dpkg -x "$$package" .; done
	cd $(@D) && ln -sf ../prometheus/usr/bin/prometheus-node-exporter ../prometheus/usr/bin/promtool .

.cache/core-newest/created: requirements/run.txt $(CONDA)/pythonnewest/created
	$(CONDA)/pythonnewest/bin/python -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	@touch $@

# The older cores, which nodes with Python 3.7 and 3.8 need, do not run on the newest Python.
.cache/core-%/created: requirements/run.txt $(CONDA)/python3.11/created
	$(CONDA)/python3.11/bin/python -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $< 'ansible-core==$*.*'
	@touch $@

# Apart from the tests' environment, since galaxy-importer wants an older ansible-lint.
.cache/release-tools/created: requirements/release.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	@touch $@

artifact: $(VENV)/run.installed
	rm -rf $(RELEASE)
	$(BIN)/ansible-galaxy collection build --output-path $(RELEASE)
	mkdir $(RELEASE)/unpacked
	tar -xf $(TARBALL) -C $(RELEASE)/unpacked

molecule-ssh: $(VENV)/test.installed | $(LINK) ## Run the molecule scenario over SSH with become
	$(BIN)/molecule test --scenario-name ssh

# Not the newest ansible-core: its pylint test has a requirement that is not on PyPI.
sanity: sanity-2.16 sanity-2.19 ## Run ansible-test sanity on the tarball

sanity-%: artifact .cache/core-%/created $(NODE_PYTHONS:%=.cache/bin/python%)
	bash .ci/sanity .cache/core-$* $(TARBALL) $(if $(filter 2.16,$*),3.7,3.9)

docs-lint: .cache/release-tools/created artifact ## Check the plugins' documentation and the changelog
	PATH="$$PWD/$(<D)/bin:$$PATH" antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck $(RELEASE)/unpacked
	$(<D)/bin/antsibull-changelog lint
	$(<D)/bin/antsibull-changelog lint-changelog-yaml --strict changelogs/changelog.yaml

importer: artifact .cache/release-tools/created ## Import the tarball as Galaxy does
	bash .ci/importer .cache/release-tools $(TARBALL)

package topology

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftline-dev/driftline/recon"
)

// The folders that hold an authored tree, and the snapshots imported beside it.
const (
	authoredFolder = ".workspec"
	importedFolder = ".topology-actual"
)

func isFolder(elem ...string) bool {
	info, err := os.Stat(filepath.Join(elem...))
	return err == nil && info.IsDir()
}

// loadFolder finds the tree that dir is or holds. A project may hold both kinds, and then prefers says which to take.
func loadFolder(dir, env, prefers string) (*Document, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	switch name := filepath.Base(absolute); {
	case isFolder(dir, importedFolder) && (prefers == importedFolder || !isFolder(dir, authoredFolder)):
		return loadImportedEnvironment(filepath.Join(dir, importedFolder), env)
	case isFolder(dir, authoredFolder):
		if prefers == importedFolder {
			return nil, folderError(dir, "there is no %s folder; to compare with the authored tree, name %s itself", importedFolder, authoredFolder)
		}
		return loadAuthored(filepath.Join(dir, authoredFolder), env)
	case name == authoredFolder, isFolder(dir, "topologies"), isFolder(dir, "resources"):
		return loadAuthored(dir, env)
	case name == importedFolder, env != "" && isFolder(dir, env):
		return loadImportedEnvironment(dir, env)
	case filepath.Base(filepath.Dir(absolute)) == importedFolder:
		return loadImported(dir, name)
	}
	return loadImported(dir, env)
}

func folderError(dir, format string, args ...any) error {
	return &Error{Format: FormatTopology, Problems: []Problem{{File: dir, Cause: fmt.Sprintf(format, args...)}}}
}

func loadAuthored(dir, env string) (*Document, error) {
	w := newWorkspace(dir)
	for _, folder := range []struct{ name, kind string }{
		{"topologies", documentTopology}, {"environments", documentEnvironment}, {"resources", documentResource},
	} {
		files, err := w.listYAML(filepath.Join(dir, folder.name))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			m, err := w.readFile(file, folder.kind)
			if err != nil {
				return nil, err
			}
			m.slug = stem(file)
			w.add(m)
		}
	}
	if w.topology != nil {
		catalog := w.topology.spec.get("catalog")
		if slug, _ := catalog.v.(string); isSlug(slug) {
			if _, err := os.Stat(filepath.Join(dir, "catalogs", slug+".yaml")); err != nil {
				catalog.warnf("names %s, which has no file in catalogs", slug)
			}
		}
	}
	return w.resolve(env)
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), ".yaml") }

// listYAML returns a folder's *.yaml files, and warns of near misses. A missing folder has none.
func (d *diagnostics) listYAML(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		file, extension := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."), entry.IsDir(): // editors and archivers leave hidden files behind
		case extension == ".yaml":
			files = append(files, file)
		case strings.EqualFold(extension, ".yml"), strings.EqualFold(extension, ".yaml"):
			d.warnings = append(d.warnings, file+" is skipped: only names that end in .yaml count")
		}
	}
	return files, nil
}

// readFile gives a manifest without a kind when the file is broken.
func (d *diagnostics) readFile(file string, kinds ...string) (manifest, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return manifest{}, err
	}
	before := len(d.problems)
	switch documents := d.parseYAML(file, content); {
	case len(documents) == 1:
		return readManifest(documents[0], kinds...), nil
	case len(documents) > 1:
		documents[1].failf("is the second in its file; in a tree each has a file of its own")
	case len(d.problems) == before:
		d.problems = append(d.problems, Problem{file, 1, "the file is empty"})
	}
	return manifest{}, nil
}

// loadImportedEnvironment picks one environment's folder. With only one there, it need not be named.
func loadImportedEnvironment(dir, env string) (*Document, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, entry := range entries {
		if isFolder(dir, entry.Name()) {
			known = append(known, entry.Name())
		}
	}
	for _, name := range known {
		if name == env || env == "" && len(known) == 1 {
			return loadImported(filepath.Join(dir, name), name)
		}
	}
	if env == "" {
		return nil, folderError(dir, "name an environment; there are snapshots of: %s", cmp.Or(strings.Join(known, ", "), "none"))
	}
	return nil, folderError(dir, "there is no snapshot of environment %q, only of: %s", env, cmp.Or(strings.Join(known, ", "), "none"))
}

// loadImported reads a folder of Resource files, and at most one Topology that gives their connections.
func loadImported(dir, env string) (*Document, error) {
	w := newWorkspace(dir)
	files, err := w.listYAML(dir)
	if err != nil {
		return nil, err
	}
	d := &Document{Format: FormatTopology, Env: env}
	for _, file := range files {
		if !isSlug(stem(file)) {
			w.warnings = append(w.warnings, file+" is skipped: its name is not a slug")
			continue
		}
		m, err := w.readFile(file, documentResource, documentTopology)
		if err != nil {
			return nil, err
		}
		if m.kind != documentResource {
			w.add(m)
			continue
		}
		spec := readResourceSpec(m.spec)
		d.portable = append(d.portable, spec.resource(cmp.Or(m.slug, spec.base.name), spec.base))
	}
	if err := w.err(); err != nil {
		return nil, err
	}
	if len(d.portable) == 0 {
		return nil, folderError(dir, "the folder holds no %s tree, no %s tree and no Resource files", authoredFolder, importedFolder)
	}
	if w.topology != nil {
		d.connections = []recon.Connection{}
		for _, c := range w.topology.connections {
			d.connections = append(d.connections, c.Connection)
		}
	}
	d.Warnings = w.warnings
	d.dropRepeatedSlugs()
	return d, nil
}

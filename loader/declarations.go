package loader

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
)

// readDeclarations reads the components and the templates, and returns what is sound of them.
func readDeclarations(files folder, mods []modListing, inGo goComponents, r *source.Report) *catalog {
	excused := map[string]bool{}
	layerOf := map[string]int{}
	for i, mod := range mods {
		layerOf[mod.Name] = i + 1
	}
	declarations := readComponents(files[componentsFile], excused, r)
	drafts := readTemplates(files[templateFile], excused, r)
	if r.Full() {
		return declare(nil, mods, excused, r)
	}
	declarations = patchEnums(declarations, layerOf, excused, r)
	declarations = withoutDuplicates(declarations, r)
	declarations = inGo.join(declarations, excused, r)
	inferFields(declarations, drafts, excused, r)
	c := declare(slices.Clone(declarations), mods, excused, r)

	for _, d := range drafts {
		d.readParts(c)
	}
	for _, file := range files[sheetFile] {
		rows, whole := readSheet(file, c, r)
		drafts = append(drafts, rows...)
		c.lostTemplates = c.lostTemplates || !whole
	}
	turn := func(d *draft) int {
		if d.patch {
			return 2*layerOf[d.at.Mod] + 1
		}
		return 2 * layerOf[d.at.Mod]
	}
	slices.SortStableFunc(drafts, func(a, b *draft) int { return cmp.Compare(turn(a), turn(b)) })
	c.addTemplates(mergeDrafts(drafts, c, r), r)
	c.checkDefaults(declarations, r)
	return c
}

var declaredName = regexp.MustCompile(`name:\s*["']?([\pL\pN\pM_]+)`)

// readComponents excuses whatever a file that cannot be parsed seems to declare.
func readComponents(files []source.File, excused map[string]bool, r *source.Report) (declarations []*declaration) {
	for _, file := range files {
		found, parsed := readItems(file, r, readComponent)
		declarations = append(declarations, found...)
		if parsed || r.Full() {
			continue
		}
		data, _ := file.Bytes()
		for _, match := range declaredName.FindAllSubmatch(data, -1) {
			excused[ident.Fold(string(match[1]))] = true
		}
	}
	for _, d := range declarations {
		if !d.patch {
			delete(excused, ident.Fold(d.Name))
		}
		for _, field := range d.untyped {
			excused[fieldKey(d.Name, field)] = true
		}
	}
	return declarations
}

func readTemplates(files []source.File, excused map[string]bool, r *source.Report) (drafts []*draft) {
	for _, file := range files {
		found, parsed := readItems(file, r, readTemplate)
		drafts = append(drafts, found...)
		if !parsed {
			excused[templateKey(stem(file.Path))] = true
		}
	}
	return drafts
}

// checkDefaults reports the defaults that name a template which there is not.
func (c *catalog) checkDefaults(declarations []*declaration, r *source.Report) {
	for _, d := range declarations {
		for _, f := range d.Fields {
			at := d.placeOf(&schema.Error{Field: f.Name, Key: "default"})
			c.checkTemplatesIn(f, f.Default, d.Name+"."+f.Name, at, r)
		}
	}
}

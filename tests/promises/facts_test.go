package promises

import (
	"cmp"
	"fmt"
	"go/types"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// A survey lists what a program can depend on in some packages.
type survey struct {
	facts []string
	names map[*types.TypeName]string
	types []*types.Named // all of the module's that a user can reach
}

func apiFacts(packages []*types.Package) []string {
	var exported []types.Object
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() {
				exported = append(exported, o)
			}
		}
	}
	s := survey{names: map[*types.TypeName]string{}}
	s.nameAliased(exported)
	for _, o := range exported {
		s.object(o)
	}
	for i := 0; i < len(s.types); i++ { // Describing one may reach more.
		s.named(s.types[i])
	}
	for _, t := range s.types {
		s.implementers(t)
	}
	return s.facts
}

func (s *survey) add(format string, args ...any) {
	s.facts = append(s.facts, fmt.Sprintf(format, args...))
}

func qualified(o types.Object) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return strings.TrimPrefix(o.Pkg().Path(), module+"/") + "." + o.Name()
}

// nameAliased calls each internal type by its first public alias, so that it is free to move.
func (s *survey) nameAliased(exported []types.Object) {
	for _, o := range exported {
		t, ok := types.Unalias(o.Type()).(*types.Named)
		if _, isType := o.(*types.TypeName); isType && ok && t.Obj().Pkg() != nil && t.TypeArgs() == nil &&
			internal.MatchString(t.Obj().Pkg().Path()) && s.names[t.Obj()] == "" {
			s.names[t.Obj()] = qualified(o)
		}
	}
}

func (s *survey) object(o types.Object) {
	name, is := qualified(o), s.text(o.Type())
	switch o := o.(type) {
	case *types.Const:
		s.add("%s const %s = %s", name, is, o.Val().ExactString())
	case *types.Var:
		s.add("%s var %s", name, is)
	case *types.Func:
		s.add("%s %s", name, is)
	case *types.TypeName:
		if is != name {
			s.add("%s = %s", name, is)
		}
	}
}

func (s *survey) named(t *types.Named) {
	name := s.text(t)
	declared := name + " type" + s.typeParams(t.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		s.add("%s struct", declared)
		s.fields(t, under, map[*types.Struct]bool{})
		if types.Comparable(t) {
			s.add("%s is comparable", name)
		}
	case *types.Interface:
		if len(seals(under)) == 0 {
			s.add("%s %s", declared, s.text(under)) // Users implement it, so one more method breaks them too.
			return
		}
		s.add("%s sealed interface", declared)
	default:
		s.add("%s %s", declared, s.text(under))
	}
	byValue := types.NewMethodSet(t)
	for _, set := range []*types.MethodSet{byValue, types.NewMethodSet(types.NewPointer(t))} {
		for m := range set.Methods() {
			if !m.Obj().Exported() {
				continue
			}
			kind := "method"
			if byValue.Lookup(nil, m.Obj().Name()) == nil {
				kind = "pointer method"
			}
			s.add("%s.%s %s%s", name, m.Obj().Name(), kind, s.signature(m.Type().(*types.Signature)))
		}
	}
}

// description is the part of a struct tag that is only prose.
var description = regexp.MustCompile(` ?description:"[^"]*"`)

// fields lists those of a struct that can be selected from t: its own, or those that it gets by embedding.
func (s *survey) fields(t *types.Named, of *types.Struct, seen map[*types.Struct]bool) {
	seen[of] = true
	for i := range of.NumFields() {
		f := of.Field(i)
		if selected, path, _ := types.LookupFieldOrMethod(t, true, nil, f.Name()); f.Exported() && selected == f {
			kind := "field"
			if len(path) > 1 {
				kind = "promoted field"
			}
			s.add("%s.%s %s %s", s.text(t), f.Name(), kind, s.text(f.Type()))
			if tag := description.ReplaceAllString(of.Tag(i), ""); tag != "" {
				s.add("%s.%s tag %s", s.text(t), f.Name(), tag)
			}
		}
		inner := f.Type().Underlying()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem().Underlying()
		}
		if inner, ok := inner.(*types.Struct); ok && f.Embedded() && !seen[inner] {
			s.fields(t, inner, seen)
		}
	}
}

// seals returns the unexported methods of an interface, which keep users from implementing it.
func seals(t *types.Interface) []*types.Func {
	return slices.DeleteFunc(slices.Collect(t.Methods()), (*types.Func).Exported)
}

// implementers lists the types that fit a sealed interface. It goes by the names of the methods, since either side may
// be generic.
func (s *survey) implementers(sealed *types.Named) {
	under, ok := sealed.Underlying().(*types.Interface)
	if !ok || len(seals(under)) == 0 {
		return
	}
	for _, t := range s.types {
		for _, candidate := range []types.Type{t, types.NewPointer(t)} {
			has := types.NewMethodSet(candidate)
			lacks := func(m *types.Func) bool { return has.Lookup(m.Pkg(), m.Name()) == nil }
			if t != sealed && !slices.ContainsFunc(slices.Collect(under.Methods()), lacks) {
				s.add("%s is implemented by %s", s.text(sealed), s.text(candidate))
				break
			}
		}
	}
}

// text writes a type without what no user can depend on: the names of parameters, and which alias was used.
func (s *survey) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.name(t) + enclose("[", each(t.TypeArgs().Types(), s.text), "]")
	case *types.TypeParam:
		return fmt.Sprintf("T%d", t.Index()+1)
	case *types.Pointer:
		return "*" + s.text(t.Elem())
	case *types.Slice:
		return "[]" + s.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.text(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.text(t.Key()), s.text(t.Elem()))
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.text(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Interface:
		if t.Empty() {
			return "any"
		} else if !t.IsMethodSet() {
			return t.String()
		}
		return enclose("interface{", each(t.Methods(), func(m *types.Func) string { return m.Name() + s.signature(m.Signature()) }), "}")
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	default:
		return t.String()
	}
}

// name returns what a type is called in the record, and notes that users can reach it.
func (s *survey) name(t *types.Named) string {
	o := t.Obj()
	if o.Pkg() != nil && strings.HasPrefix(o.Pkg().Path(), module+"/") && !slices.Contains(s.types, t.Origin()) {
		s.types = append(s.types, t.Origin())
	}
	return cmp.Or(s.names[o], qualified(o))
}

func (s *survey) signature(t *types.Signature) string {
	typeOf := func(v *types.Var) string { return s.text(v.Type()) }
	params := each(t.Params().Variables(), typeOf)
	if t.Variadic() {
		params[len(params)-1] = "..." + params[len(params)-1][len("[]"):]
	}
	return s.typeParams(t.TypeParams()) + "(" + strings.Join(params, ", ") + ")" + enclose(" (", each(t.Results().Variables(), typeOf), ")")
}

func (s *survey) typeParams(list *types.TypeParamList) string {
	return enclose("[", each(list.TypeParams(), func(p *types.TypeParam) string { return s.text(p) + " " + s.text(p.Constraint()) }), "]")
}

func each[T any](items iter.Seq[T], text func(T) string) (texts []string) {
	for item := range items {
		texts = append(texts, text(item))
	}
	return texts
}

// enclose returns a list in its brackets, or nothing if it is empty.
func enclose(left string, items []string, right string) string {
	if len(items) == 0 {
		return ""
	}
	return left + strings.Join(items, ", ") + right
}

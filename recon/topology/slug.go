package topology

import (
	"cmp"
	"strconv"
	"strings"
)

const maxSlug = 64

// slugify gives a valid slug, or nothing when the name has no ASCII letter or digit.
func slugify(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return cutSlug(strings.Join(words, "-"), maxSlug)
}

func cutSlug(slug string, limit int) string {
	return strings.TrimRight(slug[:min(len(slug), limit)], "-")
}

func isSlug(s string) bool { return s != "" && slugify(s) == s }

// withSuffix shortens the slug rather than the suffix, which is what tells it from its twins.
func withSuffix(slug, suffix string) string {
	suffix = cutSlug(suffix, maxSlug/2+maxSlug/4)
	return cutSlug(slug, maxSlug-len(suffix)-1) + "-" + suffix
}

func groupSlug(name string) *string {
	if slug := slugify(name); slug != "" {
		return &slug
	}
	return nil
}

// assignSlugs names portable resources after their cloud names. Unmapped ones keep
// their addresses, so that they never change the slug of a mapped one.
func (d *Document) assignSlugs() {
	uses := map[string]int{}
	for i := range d.portable {
		if r := &d.portable[i]; !r.unmapped {
			r.Slug = cmp.Or(slugify(r.Name), r.Kind)
			uses[r.Slug]++
		}
	}
	taken := uniqueNames{}
	for i := range d.portable {
		r := &d.portable[i]
		if r.unmapped {
			continue
		}
		if uses[r.Slug] > 1 {
			d.sharedNames = append(d.sharedNames, r.Name)
			r.Slug = withSuffix(r.Slug, *cmp.Or(r.ResourceGroup, &r.Provider))
		}
		r.Slug = taken.claim(r.Slug, withSuffix)
		r.Address, r.madeFrom = r.Slug, r.Name
	}
	for i := range d.portable {
		if r := &d.portable[i]; r.unmapped {
			r.Slug = taken.claim(r.Address, numbered)
			r.Address = r.Slug
		}
	}
}

// uniqueNames maps each name in use to the last number tried after it.
type uniqueNames map[string]int

func (u uniqueNames) claim(name string, join func(name, number string) string) string {
	unique := name
	for u[unique] > 0 {
		u[name]++
		unique = join(name, strconv.Itoa(u[name]))
	}
	u[unique] = 1
	return unique
}

func numbered(name, number string) string { return name + " #" + number }

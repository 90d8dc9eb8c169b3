package document

// Kind is "section".
func (Section) Kind() string { return "section" }

// Kind is "columns".
func (Columns) Kind() string { return "columns" }

// Kind is "list".
func (List) Kind() string { return "list" }

// Kind is "stats".
func (Stats) Kind() string { return "stats" }

// Kind is "fields".
func (Fields) Kind() string { return "fields" }

// Kind is "quote".
func (Quote) Kind() string { return "quote" }

// Kind is "patch".
func (Patch) Kind() string { return "patch" }

// Kind is "note".
func (Note) Kind() string { return "note" }

// IsEmpty reports whether there is only a heading.
func (s Section) IsEmpty() bool { return len(s.Blocks) == 0 }

// IsEmpty reports whether there is no block.
func (c Columns) IsEmpty() bool { return len(c) == 0 }

// IsEmpty reports whether there is no item.
func (l List) IsEmpty() bool { return len(l) == 0 }

// IsEmpty reports whether there is no figure.
func (s Stats) IsEmpty() bool { return len(s) == 0 }

// IsEmpty reports whether there is no field.
func (f Fields) IsEmpty() bool { return len(f) == 0 }

// IsEmpty reports whether there is no text.
func (q Quote) IsEmpty() bool { return q.Text == "" }

// IsEmpty reports whether there is no line.
func (p Patch) IsEmpty() bool { return len(p) == 0 }

// IsEmpty reports whether the note says nothing.
func (n Note) IsEmpty() bool { return n.String() == "" }

//! One table a language. `Table` explains the fields.

use super::{Declared, Role, Table};

const LINE_COMMENT: &str = r"//.*(?m:$)";
const BLOCK_COMMENT: &str = r"/\*[^*]*\*+(?:[^/*][^*]*\*+)*/";

pub static CPP: Table = Table {
    id: "cpp",
    title: "C++",
    extensions: &["cpp", "cc", "cxx", "c++", "h", "hpp", "hh", "hxx", "h++", "ipp", "inl", "tpp", "tcc"],
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    line_comment: "//",
    not_code: &[LINE_COMMENT, BLOCK_COMMENT, r"#[ \t]*(?:include|pragma once).*(?m:$)"],
    preprocessor: true,
    roles: &[
        (Role::Function, &["function_definition"]),
        (
            Role::Container,
            &[
                "translation_unit",
                "namespace_definition",
                "linkage_specification",
                "declaration_list",
                "class_specifier",
                "struct_specifier",
                "field_declaration_list",
            ],
        ),
        (Role::Wrapper, &["template_declaration", "field_declaration", "friend_declaration"]),
        (Role::Import, &["preproc_include", "using_declaration"]),
        (Role::Comment, &["comment"]),
        (Role::String, &["string_literal", "raw_string_literal", "char_literal", "system_lib_string"]),
        (Role::Number, &["number_literal"]),
        (
            Role::Name,
            &["identifier", "field_identifier", "type_identifier", "namespace_identifier", "statement_identifier"],
        ),
    ],
    declarations: &[
        (
            Declared::Variable,
            &[
                ("declaration", "declarator"),
                ("init_declarator", "declarator"),
                ("field_declaration", "declarator"),
                ("parameter_declaration", "declarator"),
                ("optional_parameter_declaration", "declarator"),
                ("pointer_declarator", "declarator"),
                ("array_declarator", "declarator"),
                ("for_range_loop", "declarator"),
                ("reference_declarator", ""),
                ("structured_binding_declarator", ""),
            ],
        ),
        (Declared::Function, &[("function_declarator", "declarator")]),
        (
            Declared::Type,
            &[
                ("class_specifier", "name"),
                ("struct_specifier", "name"),
                ("enum_specifier", "name"),
                ("alias_declaration", "name"),
                ("type_definition", "declarator"),
            ],
        ),
    ],
};

pub static JAVA: Table = Table {
    id: "java",
    title: "Java",
    extensions: &["java"],
    grammar: || tree_sitter_java::LANGUAGE.into(),
    line_comment: "//",
    not_code: &[LINE_COMMENT, BLOCK_COMMENT, r"(?:import|package)\s[^;]*;"],
    preprocessor: false,
    roles: &[
        (
            Role::Function,
            &["method_declaration", "constructor_declaration", "compact_constructor_declaration", "static_initializer"],
        ),
        (
            Role::Container,
            &[
                "program",
                "class_declaration",
                "class_body",
                "interface_declaration",
                "interface_body",
                "enum_declaration",
                "enum_body",
                "enum_body_declarations",
                "record_declaration",
            ],
        ),
        (Role::Import, &["import_declaration", "package_declaration", "module_declaration"]),
        (Role::Comment, &["line_comment", "block_comment"]),
        (Role::String, &["string_literal", "character_literal"]),
        (
            Role::Number,
            &[
                "decimal_integer_literal",
                "hex_integer_literal",
                "octal_integer_literal",
                "binary_integer_literal",
                "decimal_floating_point_literal",
                "hex_floating_point_literal",
            ],
        ),
        (Role::Name, &["identifier", "type_identifier"]),
    ],
    declarations: &[
        (
            Declared::Variable,
            &[
                ("variable_declarator", "name"),
                ("formal_parameter", "name"),
                ("catch_formal_parameter", "name"),
                ("enhanced_for_statement", "name"),
                ("resource", "name"),
                ("lambda_expression", "parameters"),
                ("inferred_parameters", ""),
            ],
        ),
        (Declared::Function, &[("method_declaration", "name")]),
        (
            Declared::Type,
            &[
                ("class_declaration", "name"),
                ("interface_declaration", "name"),
                ("enum_declaration", "name"),
                ("record_declaration", "name"),
                ("constructor_declaration", "name"),
            ],
        ),
    ],
};

pub static PYTHON: Table = Table {
    id: "python",
    title: "Python",
    extensions: &["py", "pyw"],
    grammar: || tree_sitter_python::LANGUAGE.into(),
    line_comment: "#",
    not_code: &[r"#.*(?m:$)", r#""""(?:"?"?[^"])*""""#, r"(?:import|from) [^\n(;#]*(?:\([^)]*\))?"],
    preprocessor: false,
    roles: &[
        (Role::Function, &["function_definition"]),
        (Role::Container, &["module", "class_definition", "block"]),
        (Role::Wrapper, &["decorated_definition"]),
        (Role::Import, &["import_statement", "import_from_statement", "future_import_statement"]),
        (Role::Comment, &["comment"]),
        (Role::String, &["string"]),
        (Role::Number, &["integer", "float"]),
        (Role::Name, &["identifier"]),
    ],
    declarations: &[
        (
            Declared::Variable,
            &[
                ("assignment", "left"),
                ("for_statement", "left"),
                ("for_in_clause", "left"),
                ("named_expression", "name"),
                ("pattern_list", ""),
                ("tuple_pattern", ""),
                ("list_pattern", ""),
                ("as_pattern_target", ""),
                ("parameters", ""),
                ("lambda_parameters", ""),
                ("typed_parameter", ""),
                ("default_parameter", "name"),
                ("typed_default_parameter", "name"),
                ("list_splat_pattern", ""),
                ("dictionary_splat_pattern", ""),
            ],
        ),
        (Declared::Function, &[("function_definition", "name")]),
        (Declared::Type, &[("class_definition", "name")]),
    ],
};

<?php
// Prints, for each file named on standard input, one line with the engine's own reading of its
// code, in the notation of engine_test.go. It needs the ast extension.

function flag(ast\Node $n, string $prefix): string {
    static $names = [];
    $names[$prefix] ??= array_flip(array_filter(get_defined_constants(), fn($k) => str_starts_with($k, "ast\\flags\\$prefix"), ARRAY_FILTER_USE_KEY));
    return substr($names[$prefix][$n->flags], strlen("ast\\flags\\$prefix"));
}

const OPS = [
    'ADD' => '+', 'SUB' => '-', 'MUL' => '*', 'DIV' => '/', 'MOD' => '%', 'POW' => '**', 'CONCAT' => '.',
    'BITWISE_AND' => '&', 'BITWISE_OR' => '|', 'BITWISE_XOR' => '^', 'SHIFT_LEFT' => '<<', 'SHIFT_RIGHT' => '>>',
    'IS_EQUAL' => '==', 'IS_NOT_EQUAL' => '!=', 'IS_IDENTICAL' => '===', 'IS_NOT_IDENTICAL' => '!==',
    'IS_SMALLER' => '<', 'IS_SMALLER_OR_EQUAL' => '<=', 'IS_GREATER' => '>', 'IS_GREATER_OR_EQUAL' => '>=',
    'SPACESHIP' => '<=>', 'BOOL_XOR' => 'xor', 'BOOL_AND' => '&&', 'BOOL_OR' => '||', 'COALESCE' => '??',
    'BOOL_NOT' => '!', 'MINUS' => 'neg', 'PLUS' => 'pos', 'BITWISE_NOT' => '~', 'SILENCE' => '@',
    'BOOL' => 'bool', 'LONG' => 'int', 'DOUBLE' => 'float', 'STRING' => 'string', 'ARRAY' => 'array', 'OBJECT' => 'object',
];

function s(string $head, ...$kids): string {
    return '(' . implode(' ', [$head, ...array_map('show', $kids)]) . ')';
}

function kids($list): array {
    return $list instanceof ast\Node ? array_values($list->children) : [];
}

function block($n): Stringable {
    $all = $n instanceof ast\Node && $n->kind === ast\AST_STMT_LIST ? $n->children : [$n];
    return raw('{' . implode('', array_map(fn($k) => $k === null ? '' : show($k), $all)) . '}');
}

function raw(string $text): Stringable {
    return new class($text) {
        function __construct(private string $text) {}
        function __toString() { return $this->text; }
    };
}

function call(string $head, array $c): string {
    $args = array_pop($c);
    return s($head . ($args->kind === ast\AST_CALLABLE_CONVERT ? '...' : ''), ...array_values($c), ...kids($args));
}

function branches(array $elements) {
    $c = array_shift($elements)?->children;
    return $c === null ? null : ($c['cond'] === null ? block($c['stmts']) : raw('{' . s('If', $c['cond'], block($c['stmts']), branches($elements)) . '}'));
}

function show($n): string {
    if (!$n instanceof ast\Node) {
        return match (true) {
            $n === null => '_',
            is_string($n) => 'x' . bin2hex($n),
            is_float($n) => 'f' . bin2hex(pack('E', $n)),
            default => (string) $n,
        };
    }
    $c = $n->children;
    $v = array_values($c);
    switch ($kind = substr(ast\get_kind_name($n->kind), 4)) {
        case 'STMT_LIST': return (string) block($n);
        case 'NAME': case 'CONST': case 'MAGIC_CONST': return 'name';
        case 'VAR': return is_string($c['name']) ? '$' . $c['name'] : s('VarVar', $c['name']);
        case 'BINARY_OP': return s(OPS[flag($n, 'BINARY_')], ...$v);
        case 'ASSIGN_OP': return s(OPS[flag($n, 'BINARY_')] . '=', ...$v);
        case 'UNARY_OP': return s(OPS[flag($n, 'UNARY_')], ...$v);
        case 'CAST': return s(OPS[flag($n, 'TYPE_')], ...$v);
        case 'CALL': case 'METHOD_CALL': case 'NULLSAFE_METHOD_CALL': case 'STATIC_CALL': case 'NEW': return call($kind, $c);
        case 'CLASS_NAME': return s('CLASS_CONST', $c['class'], 'class');
        case 'ARRAY':
            while ($v && end($v) === null) array_pop($v);
            return s($kind, ...$v);
        case 'ARRAY_ELEM': return s($n->flags ? 'ITEM&' : 'ITEM', $c['key'], $c['value']);
        case 'ISSET': case 'UNSET': case 'GLOBAL': case 'ECHO': case 'STATIC': return s($kind, ...$v);
        case 'INCLUDE_OR_EVAL': return s(['EVAL' => 'EVAL', 'INCLUDE_ONCE' => 'ONCE', 'REQUIRE_ONCE' => 'ONCE'][flag($n, 'EXEC_')] ?? 'INCLUDE', ...$v);
        case 'SHELL_EXEC': return s($kind, ...array_filter($v[0] instanceof ast\Node ? kids($v[0]) : $v, fn($k) => $k !== ''));
        case 'ENCAPS_LIST': return s($kind, ...array_filter($v, fn($k) => $k !== ''));
        case 'IF': return substr((string) branches($v), 1, -1);
        case 'WHILE': case 'DO_WHILE': return s($kind, $c['cond'], block($c['stmts']));
        case 'FOR': return s($kind, raw(s('Seq', ...kids($c['init']))), raw(s('Seq', ...kids($c['cond']))), raw(s('Seq', ...kids($c['loop']))), block($c['stmts']));
        case 'FOREACH': return s($kind, $c['expr'], $c['key'], $c['value'], block($c['stmts']));
        case 'SWITCH': case 'MATCH': return s($kind, $c['cond'], ...kids($c['stmts']));
        case 'MATCH_ARM': return s($kind, $c['expr'], ...kids($c['cond']));
        case 'BREAK': case 'CONTINUE': return s($kind, $c['depth'] ?? 1);
        case 'TRY': return s($kind, $c['try'], $c['finally'], ...kids($c['catches']));
        case 'CATCH': return s($kind, $c['var'], $c['stmts'], ...kids($c['class']));
        case 'YIELD': return s($kind, $c['key'], $c['value']);
        case 'USE': case 'GROUP_USE': return '';
        case 'NAMESPACE': case 'DECLARE': return $c['stmts'] ? (string) block($c['stmts']) : '';
        case 'CONST_DECL': return s($kind, ...array_map(fn($k) => $k->children['value'], $v));
        case 'FUNC_DECL': case 'CLOSURE': case 'METHOD': case 'ARROW_FUNC':
            $uses = array_map(fn($k) => raw(($k->flags ? '&$' : '$') . $k->children['name']), kids($c['uses'] ?? null));
            return s('Func' . ($n->flags & ast\flags\MODIFIER_STATIC ? ':static' : '') . ($n->flags & ast\flags\FUNC_RETURNS_REF ? '&' : ''),
                ...[...kids($c['params']), ...$uses, $c['stmts'] ? block($c['stmts']) : null]);
        case 'PARAM': return s('Param' . ($n->flags & ast\flags\PARAM_REF ? '&' : '') . ($n->flags & ast\flags\PARAM_VARIADIC ? '...' : ''), $c['name'], $c['default']);
        case 'CLASS':
            $members = [[], [], []];
            foreach (kids($c['stmts']) as $m) {
                if ($m->kind === ast\AST_METHOD) array_push($members[2], $m->children['name'], $m);
                if ($m->kind === ast\AST_ENUM_CASE) array_push($members[0], $m->children['name'], $m->children['expr']);
                foreach (kids($m->children['const'] ?? null) as $k) array_push($members[0], $k->children['name'], $k->children['value']);
                foreach (kids($m->children['props'] ?? null) as $k) array_push($members[1], $k->children['name'], $k->children['default']);
            }
            return s($kind, ...array_merge(...$members));
    }
    return s($kind, ...$v);
}

while (($path = fgets(STDIN)) !== false) {
    try {
        echo block(@ast\parse_file(rtrim($path, "\n"), 90)), "\n";
    } catch (CompileError) {
        echo "invalid\n";
    }
}

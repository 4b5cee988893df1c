// A small imperative language whose statements need long lookahead.
grammar Script;

program : function* EOF ;
function : type NAME '(' (parameter (',' parameter)*)? ')' block ;
parameter : type NAME ;
type : NAME ('<' type (',' type)* '>')? ('[' ']')* ;
block : '{' statement* '}' ;

statement
    : block                                                        # nested
    | type NAME '=' expression ';'                                 # declaration
    | expression ('=' | '+=') expression ';'                       # assignment
    | 'if' '(' expression ')' block ('else' statement)?            # choice
    | 'while' '(' expression ')' block                             # loop
    | 'for' '(' type NAME ':' expression ')' block                 # each
    | 'return' expression? ';'                                     # result
    | expression ';'                                               # effect
    ;

expression
    : expression '.' NAME                                          # member
    | expression '(' (expression (',' expression)*)? ')'           # call
    | expression '[' expression ']'                                # element
    | ('-' | '!') expression                                       # unary
    | expression ('*' | '/' | '%') expression                      # product
    | expression ('+' | '-') expression                            # sum
    | expression ('<' | '>' | '==' | '!=') expression              # comparison
    | expression ('&&' | '||') expression                          # logic
    | <assoc=right> expression '?' expression ':' expression       # conditional
    | '(' expression ')'                                           # group
    | (NAME | NUMBER | TEXT)                                       # atom
    ;

NAME : [a-zA-Z_] [a-zA-Z_0-9]* ;
NUMBER : [0-9]+ ('.' [0-9]+)? ;
TEXT : '"' (~["\\\n] | '\\' .)* '"' ;
COMMENT : '/*' .*? '*/' -> channel(HIDDEN) ;
SPACE : [ \t\n]+ -> skip ;

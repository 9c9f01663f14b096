%%
%class Numbers
%standalone
%%
[0-9]+("."[0-9]+)? { System.out.println(yytext()); }
[^] {}

grammar Sum;
sum : sum '*' sum | sum '+' sum | '(' sum ')' | NUMBER ;
NUMBER : [0-9]+ ;
SPACE : [ \t\r\n]+ -> skip ;

/* A plug-in that reaches its own LAPACK by a tail call. INTEGER is that library's type of integer. */

#ifndef INTEGER
#define INTEGER int
#endif

void dgetrf_(const INTEGER *rows, const INTEGER *columns, double *matrix, const INTEGER *stride, INTEGER *pivots,
             INTEGER *info);

void factorise(const INTEGER *order, double *matrix, INTEGER *pivots, INTEGER *info)
{
    dgetrf_(order, order, matrix, order, pivots, info);
}
